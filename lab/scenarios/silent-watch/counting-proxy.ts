import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Agent, createServer, request } from "node:https";
import { pipeline } from "node:stream/promises";
import { splitLines } from "@/server/util/parse";
import type { LabApiServer } from "@/lab/api-server";
import { listenOnFreePort, loopback } from "@/lab/free-port";

/** One request, and how the API server answered it. */
export interface Exchange {
  user: string | undefined;
  path: string;
  /** The one object that it names, by its path or by a field selector. */
  object: string | undefined;
  /** A `read` is a GET or a list, whatever its query asked for. */
  kind: "read" | "watch" | "refused";
}

export interface CountingProxy {
  url: string;
  /** The watches that are open now. */
  watches: () => Exchange[];
  /** Ends each between two events, with the last chunk that a server sends at its own timeout. */
  endWatches: () => void;
  stop: () => Promise<void>;
}

/** An HTTPS proxy for reads of an API server. It passes credentials on, and has none of its own. */
export async function startCountingProxy(
  api: LabApiServer,
  count: (exchange: Exchange) => void,
): Promise<CountingProxy> {
  const agent = new Agent({ keepAlive: true, ca: api.authority.cert });
  const users = new Map(
    Object.entries(api.tokens).map(([user, token]) => [`Bearer ${token}`, user]),
  );
  const open = new Map<ServerResponse, Exchange>();

  async function relay({ url: path, headers }: IncomingMessage, reply: ServerResponse) {
    const sent = request({ host: loopback, port: api.port, path, headers, agent });
    reply.once("close", () => {
      open.delete(reply);
      sent.destroy();
    });
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      sent.on("response", resolve).on("error", reject).end();
    });
    const status = answer.statusCode ?? 502;
    const user = users.get(headers.authorization ?? "");
    const exchange = { user, ...classify(new URL(path ?? "", api.url), status) };
    count(exchange);
    reply.writeHead(status, answer.headers);
    if (exchange.kind !== "watch") return pipeline(answer, reply);

    reply.flushHeaders();
    open.set(reply, exchange);
    for await (const { text, terminated } of splitLines(answer, Infinity, Error)) {
      if (terminated && open.has(reply)) reply.write(`${text}\n`);
    }
    reply.end();
  }

  const server = createServer(await api.authority.issueServer(), (asked, reply) => {
    relay(asked, reply).catch(() => reply.writableEnded || reply.destroy());
  });
  // Longer than a client keeps an idle connection, so that none is closed just as it is reused.
  server.keepAliveTimeout = 60_000;
  const port = await listenOnFreePort(server);

  return {
    url: `https://${loopback}:${port}`,
    watches: () => [...open.values()],
    endWatches() {
      for (const reply of open.keys()) reply.end();
      open.clear();
    },
    async stop() {
      server.close().closeAllConnections();
      agent.destroy();
      await once(server, "close");
    },
  };
}

function classify({ pathname: path, searchParams }: URL, status: number): Omit<Exchange, "user"> {
  const named = /\/namespaces\/[^/]+\/[^/]+\/([^/]+)$/.exec(path)?.[1];
  const selected = /metadata\.name=([^,]+)/.exec(searchParams.get("fieldSelector") ?? "")?.[1];
  const isWatch = status === 200 && named === undefined && searchParams.has("watch");
  const kind = isWatch ? "watch" : "read";
  return { path, object: named ?? selected, kind: status === 403 ? "refused" : kind };
}
