import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { Socket } from "node:net";
import type { KeyPair } from "./certificates";
import { listen, listenOnFreePort, loopback } from "./free-port";

export interface BackendOptions {
  status?: number;
  delayMs?: number;
  /** Serves HTTPS. */
  tls?: KeyPair;
}

export interface Backend {
  readonly port: number;
  /** `host:port`, as an upstream names a node. */
  readonly address: string;
  readonly requests: number;
  /** Connections accepted, which is all that a tcp check leaves. */
  readonly connections: number;
  readonly isListening: boolean;
  /** Assign to these to change the next answers. */
  status: number;
  delayMs: number;
  /** Drops its connections and stops listening. */
  kill: () => Promise<void>;
  /** Listens again, on the same port. */
  revive: () => Promise<void>;
  stop: () => Promise<void>;
}

/** An HTTP backend on loopback that gives every request the same answer. */
export async function startBackend(options: BackendOptions = {}): Promise<Backend> {
  const server = options.tls ? https.createServer(options.tls) : http.createServer();
  const sockets = new Set<Socket>();
  const port = await listenOnFreePort(server);

  async function kill() {
    if (!server.listening) return;
    server.close();
    for (const socket of sockets) socket.destroy();
    await once(server, "close");
  }

  const backend = {
    port,
    address: `${loopback}:${port}`,
    requests: 0,
    connections: 0,
    get isListening() {
      return server.listening;
    },
    status: options.status ?? 200,
    delayMs: options.delayMs ?? 0,
    kill,
    async revive() {
      if (!server.listening) await listen(server, port);
    },
    stop: kill,
  };

  server.on("connection", (socket: Socket) => {
    backend.connections++;
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });
  server.on("request", (_request, response: http.ServerResponse) => {
    backend.requests++;
    const { status, delayMs } = backend;
    const timer = setTimeout(() => response.writeHead(status).end(), delayMs);
    response.once("close", () => clearTimeout(timer));
  });
  return backend;
}
