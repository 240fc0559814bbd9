import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import { type AddressInfo, type Socket } from "node:net";
import type { Hono } from "hono";
import { SOCKET_PATH } from "@/lib/protocol/socket";
import type { Recorder } from "../recorder/recorder";
import type { Membership } from "../replicas/membership";
import { bracketed } from "../util/address";
import { errorCode, messageOf } from "../util/errors";
import type { Logger } from "../util/log";
import { every, onAbort } from "../util/signals";
import type { AccessControl } from "./access/access-control";
import { LIMITS } from "./access/limits";
import { createApi } from "./create-api";
import { createRouter } from "./create-router";
import type { RecentWrites } from "./idempotency";
import { relayElsewhere } from "./relay";
import { accessRoutes } from "./routes/access-routes";
import type { LabControls } from "./routes/lab-routes";
import { attachAgents, isFromAgent, type AgentsOptions } from "./socket/attach-agents";
import { attachStream } from "./socket/attach-stream";
import { sessionOwner } from "./socket/session-id";

export interface HttpOptions {
  access: AccessControl;
  /** Under `/api/v1`. */
  routes: Hono[];
  metrics?: Hono;
  recentWrites?: RecentWrites;
  /** Among replicas. */
  replica?: Pick<Membership, "id" | "caughtUp" | "addressOf" | "agents">;
  pages: RequestListener;
  recorder: Recorder;
  lab?: LabControls;
  sites?: AgentsOptions["sites"];
  log: Logger;
  signal: AbortSignal;
}

/** Serves the pages, the API and the socket on one port. `url` has the base path. */
export async function serveHttp({ routes, metrics, recentWrites, pages, ...options }: HttpOptions) {
  const { access, recorder, replica, log, signal } = options;
  const { server } = access.config;
  function onFailure(error: Error): void {
    log.error({ err: error }, "a request failed");
    recorder.journal.noteReadFailure(error);
  }
  const { basePath } = server;
  const api = createApi([...routes, accessRoutes(access, log)], onFailure, {
    basePath,
    metrics,
    recentWrites,
  });

  const router = createRouter({ api, pages: loggingFailures(pages, log), access });
  const http = createServer(replica ? onceCaughtUp(router, replica) : router);
  http.maxConnections = LIMITS.connections;
  const { url, port, stopped } = await listen(http, server, signal);
  attachStream(http, options);
  attachAgents(http, options);
  if (replica) {
    relayElsewhere(http, (request) => {
      if (isFromAgent(request, basePath)) return replica.addressOf();
      const { url: target = "" } = request;
      const owner = target.startsWith(`${basePath}${SOCKET_PATH}/`) && sessionOwner(target);
      return owner ? replica.addressOf(owner) : undefined;
    });
  }
  const saveSignIns = () => access.signIns.retry();
  every(1000, signal, () => void saveSignIns());
  return { url: url + basePath, port, stopped: stopped.then(saveSignIns) };
}

/** What was written through one replica is seen by the next request, whichever replica that reaches. */
function onceCaughtUp(
  router: RequestListener,
  replica: Pick<Membership, "caughtUp" | "agents">,
): RequestListener {
  return (request, response) => {
    replica.agents?.answer(request, response);
    if (/\/(_next\/static\/|livez$|readyz$)/.test(request.url ?? "")) router(request, response);
    else void replica.caughtUp().then(() => router(request, response));
  };
}

/** The browser renders such a page again, and often succeeds, so nobody else would notice. */
function loggingFailures(pages: RequestListener, log: Logger): RequestListener {
  return (request, response) => {
    response.once("finish", () => {
      if (response.statusCode >= 500) log.error("a page failed: the cause is on standard error");
    });
    pages(request, response);
  };
}

const HINTS = new Map([
  ["EADDRINUSE", "the port is in use; choose another with --port"],
  ["EACCES", "this user may not use that port; choose another with --port"],
  ["EADDRNOTAVAIL", "this machine has no such address; choose another with --host"],
]);

/** Listens until the signal aborts. `stopped` resolves once every connection is gone. */
export async function listen(
  server: Server,
  { host, port }: { host: string; port: number },
  signal: AbortSignal,
) {
  const name = bracketed(host);
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const why = HINTS.get(errorCode(error) ?? "") ?? messageOf(error);
    throw new Error(`cannot listen on ${name}:${port}: ${why}`, { cause: error });
  }
  const { port: bound } = server.address() as AddressInfo;

  // `closeAllConnections` misses websockets, and a silent one would hold up the shutdown.
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
  });
  const stopped = new Promise((resolve) => server.once("close", resolve));
  onAbort(signal, () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { url: `http://${name}:${bound}`, port: bound, stopped };
}
