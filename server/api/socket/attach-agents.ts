import { STATUS_CODES, type IncomingMessage, type Server } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocketServer, type WebSocket } from "ws";
import { version } from "@/package.json";
import { NAME, NAME_RULE } from "@/server/config/sites-schema";
import { AGENT_PATH, HEADERS } from "@/server/probing/agents/handshake";
import type { Sites } from "@/server/probing/agents/sites";
import type { Pool } from "@/server/probing/pool";
import { batchSchema, PROTOCOL } from "@/server/probing/protocol";
import type { Logger } from "@/server/util/log";
import { parseJson } from "@/server/util/parse";
import type { AccessControl } from "../access/access-control";
import { LIMITS } from "../access/limits";
import { GuessLimiter, isSameSecret } from "../access/secrets";
import { HttpError } from "../http-error";

const PING_MS = 1000;
/** Several times the largest batch, which is one with a certificate for each result. */
const MOST_BYTES = 4 * 2 ** 20;

export interface AgentsOptions {
  /** Absent where nothing is observed: on a follower, or in a server that shows an incident. */
  sites?: () => Sites | undefined;
  access: AccessControl;
  log: Logger;
}

export function isFromAgent({ url }: IncomingMessage, basePath: string): boolean {
  return url === basePath + AGENT_PATH;
}

/** Lets agents join their sites' pools. A site's token opens this door, and no other. */
export function attachAgents(http: Server, { sites, access, log }: AgentsOptions): void {
  const server = new WebSocketServer({ noServer: true, maxPayload: MOST_BYTES });
  const guesses = new GuessLimiter();

  function admit(request: IncomingMessage) {
    const header = (name: string) => String(request.headers[name] ?? "").slice(0, 100);
    const [site, name] = [header(HEADERS.site), header(HEADERS.name)];
    const running = sites?.();
    if (!running?.takesAgents) {
      throw new HttpError(503, "this server is not the one that observes just now");
    }
    const given = /^Bearer (.+)$/.exec(request.headers.authorization ?? "")?.[1] ?? "";
    const token = running.tokenOf(site);
    // By site too, so that one site's old token does not shut out the others behind the same proxy.
    const asker = `${access.clientOf(request)} ${token === undefined ? "" : site}`;
    if (!guesses.check(asker, () => token !== undefined && isSameSecret(given, token))) {
      throw new HttpError(401, `there is no site "${site}" with that token`);
    }
    if (header(HEADERS.protocol) !== String(PROTOCOL)) {
      const theirs = `${header(HEADERS.version)}, of agent protocol ${header(HEADERS.protocol)}`;
      const ours = `${version}, of agent protocol ${PROTOCOL}`;
      const detail = `the agent is Watchglass ${theirs}, and the server is ${ours}`;
      throw new HttpError(426, `${detail}: run the server's version`);
    }
    if (!NAME.test(name)) throw new HttpError(403, `an agent's name ${NAME_RULE}`);
    const pool = running.poolOf(site);
    if (pool.runners.length >= LIMITS.agentsOfSite) {
      throw new HttpError(
        503,
        `site ${site} has ${LIMITS.agentsOfSite} agents, which is the limit`,
      );
    }
    return { pool, site, name };
  }

  http.on("upgrade", (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    if (!isFromAgent(request, access.config.server.basePath)) return;
    try {
      const { pool, site, name } = admit(request);
      server.handleUpgrade(request, socket, head, (agent) =>
        join(pool, agent, name, log.child({ site, agent: name })),
      );
    } catch (error) {
      refuse(socket, HttpError.from(error));
    }
  });
}

function join(pool: Pool, socket: WebSocket, name: string, log: Logger): void {
  const link = pool.join({
    name,
    send: (orders) => socket.send(JSON.stringify(orders)),
    drop: () => socket.terminate(),
  });
  const pings = setInterval(() => socket.ping(), PING_MS);
  log.info("an agent has connected");
  socket.on("message", (data: Buffer) => {
    const batch = batchSchema.safeParse(parseJson(data.toString())).data;
    if (batch) link.hear(batch);
    else {
      log.warn("an agent sent what cannot be read");
      socket.terminate();
    }
  });
  socket.on("error", (err) => log.warn({ err }, "an agent's connection failed"));
  socket.on("close", () => {
    clearInterval(pings);
    link.leave();
    log.info("an agent has gone");
  });
}

function refuse(socket: Duplex, { status, message: detail }: HttpError): void {
  const title = STATUS_CODES[status] ?? "";
  const body = JSON.stringify({ title, status, detail });
  const head = [
    `HTTP/1.1 ${status} ${title}`,
    "connection: close",
    "content-type: application/problem+json",
    `content-length: ${Buffer.byteLength(body)}`,
  ];
  socket.on("error", () => undefined);
  socket.end(`${head.join("\r\n")}\r\n\r\n${body}`, () => socket.destroy());
}
