import type { IncomingMessage } from "node:http";
import { WebSocket } from "ws";
import { z } from "zod";
import { version } from "@/package.json";
import { Backoff } from "@/server/util/backoff";
import { messageOf } from "@/server/util/errors";
import type { Logger } from "@/server/util/log";
import { parseJson, readUpTo } from "@/server/util/parse";
import { every, onAbort, pause, scoped } from "@/server/util/signals";
import { Observer } from "../observer";
import { ordersSchema, PROTOCOL } from "../protocol";
import { Runner } from "../runner";
import { SILENCE_MS } from "../timing";
import { AGENT_PATH, HEADERS } from "./handshake";

/** Short, so that it is back before a new leader takes its site for unobserved. */
const LONGEST_PAUSE_MS = 2000;
/** Rare enough that a token which is not yet changed does not count as guessing. */
const REFUSED_PAUSE_MS = 15_000;
/** The statuses of a refusal that trying again will not mend. */
const REFUSALS = [401, 403, 404, 426];
const TICK_MS = 500;

export interface AgentOptions {
  /** With its base path. */
  server: URL;
  site: string;
  token: string;
  name: string;
  deny: readonly string[];
  log: Logger;
  signal: AbortSignal;
}

interface Ending {
  reason: string;
  wasConnected?: boolean;
  isRefusal?: boolean;
}

/**
 * Probes for a site until the signal aborts. A refusal before it has ever been connected is a
 * mistake in how it was started, and is thrown. Later, the server may be halfway through a change.
 */
export async function runAgent(options: AgentOptions): Promise<void> {
  const { server, log, signal } = options;
  // They are no gaps of the server's: there, the nodes go stale.
  const observer = new Observer(
    { emit: ({ type, ...gap }) => log.warn(gap, "the agent could not probe for a while") },
    signal,
  );
  const backoff = new Backoff();
  const isWanted = () => !signal.aborted;
  let hasConnected = false;
  let logged: string | undefined;

  while (isWanted()) {
    const { reason, wasConnected, isRefusal } = await scoped(signal, (scope) =>
      serveOnce({ ...options, signal: scope.signal }, observer),
    ).catch((error: unknown): Ending => ({ reason: messageOf(error) }));
    if (!isWanted()) return;
    if (isRefusal && !hasConnected) throw new Error(`${server.href} refused this agent: ${reason}`);
    if (wasConnected) backoff.reset();
    if (wasConnected || reason !== logged) log.warn({ reason }, "not connected; trying again");
    hasConnected ||= wasConnected === true;
    logged = reason;
    await pause(isRefusal ? REFUSED_PAUSE_MS : Math.min(backoff.next(), LONGEST_PAUSE_MS), signal);
  }
}

/** One connection. Its probes end with it, since another agent may be given them. */
function serveOnce(options: AgentOptions, observer: Observer): Promise<Ending> {
  const { server, site, token, name, deny, log, signal } = options;
  const socket = new WebSocket(server.origin + server.pathname.replace(/\/*$/, AGENT_PATH), {
    perMessageDeflate: false,
    headers: {
      authorization: `Bearer ${token}`,
      [HEADERS.site]: site,
      [HEADERS.name]: name,
      [HEADERS.protocol]: String(PROTOCOL),
      [HEADERS.version]: version,
    },
  });
  onAbort(signal, () => socket.terminate());

  return new Promise((resolve) => {
    let runner: Runner | undefined;
    let silentMs = 0;
    const end = (reason: string) => resolve({ reason, wasConnected: runner !== undefined });
    every(TICK_MS, signal, () => {
      silentMs += TICK_MS;
      if (silentMs > SILENCE_MS) end(`the server has been silent for ${SILENCE_MS / 1000} s`);
    });
    socket.on("open", () => {
      silentMs = 0;
      const send = (batch: object) => socket.send(JSON.stringify(batch));
      runner = new Runner({ send, observer, signal, deny });
      log.info({ site, name }, `connected to ${server.href}`);
    });
    socket.on("ping", () => (silentMs = 0));
    socket.on("message", (data: Buffer) => {
      silentMs = 0;
      const orders = ordersSchema.safeParse(parseJson(data.toString())).data;
      if (orders) runner?.take(orders);
      else end("the server sent what this agent cannot read");
    });
    socket.on(
      "unexpected-response",
      (_request, response) => void refusalIn(response).then(resolve),
    );
    socket.on("error", (error) => end(messageOf(error)));
    socket.on("close", () => end("the connection was closed"));
  });
}

const problem = z.object({ detail: z.string() });

/** Only Watchglass's own word is final. A balancer may answer anything while the server starts. */
async function refusalIn(response: IncomingMessage): Promise<Ending> {
  const { statusCode = 0 } = response;
  const body = await readUpTo(response, 4096).catch(() => undefined);
  const detail = problem.safeParse(parseJson(body?.bytes.toString() ?? "")).data?.detail;
  if (detail !== undefined) return { reason: detail, isRefusal: REFUSALS.includes(statusCode) };
  const advice = `a proxy must pass websockets to ${AGENT_PATH}, with no sign-in of its own`;
  return { reason: `it answered HTTP ${statusCode}: check --server, and ${advice}` };
}
