import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import { type AddressInfo, type Socket } from "node:net";
import type { Hono } from "hono";
import type { Recorder } from "../recorder/recorder";
import { bracketed } from "../util/address";
import { errorCode, messageOf } from "../util/errors";
import type { Logger } from "../util/log";
import { every, onAbort } from "../util/signals";
import type { AccessControl } from "./access/access-control";
import { LIMITS } from "./access/limits";
import { createApi } from "./create-api";
import { createRouter } from "./create-router";
import { accessRoutes } from "./routes/access-routes";
import type { LabControls } from "./routes/lab-routes";
import { attachAgents, type AgentsOptions } from "./socket/attach-agents";
import { attachStream } from "./socket/attach-stream";

export interface HttpOptions {
  access: AccessControl;
  /** Under `/api/v1`. */
  routes: Hono[];
  metrics?: Hono;
  pages: RequestListener;
  recorder: Recorder;
  lab?: LabControls;
  sites?: AgentsOptions["sites"];
  log: Logger;
  signal: AbortSignal;
}

/** Serves the pages, the API and the socket on one port. `url` has the base path. */
export async function serveHttp({ routes, metrics, pages, ...options }: HttpOptions) {
  const { access, recorder, log, signal } = options;
  const { server } = access.config;
  function onFailure(error: Error): void {
    log.error({ err: error }, "a request failed");
    recorder.journal.noteReadFailure(error);
  }
  const { basePath } = server;
  const api = createApi([...routes, accessRoutes(access, log)], onFailure, { basePath, metrics });

  const http = createServer(createRouter({ api, pages: loggingFailures(pages, log), access }));
  http.maxConnections = LIMITS.connections;
  const { url, stopped } = await listen(http, server, signal);
  attachStream(http, options);
  attachAgents(http, options);
  const saveSignIns = () => access.signIns.retry();
  every(1000, signal, () => void saveSignIns());
  return { url: url + basePath, stopped: stopped.then(saveSignIns) };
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
  const url = `http://${name}:${(server.address() as AddressInfo).port}`;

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
  return { url, stopped };
}
