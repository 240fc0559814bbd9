import { io, type Socket } from "socket.io-client";
import { SOCKET_PATH, type BrowserMessages, type ServerMessages } from "@/lib/protocol/socket";
import { appPath } from "../address/app-path";

export type StreamSocket = Socket<ServerMessages, BrowserMessages>;

/** A socket that is not yet connected. `StreamClient` connects it, and decides when to retry. */
export function openSocket(origin: string, query?: Record<string, string>): StreamSocket {
  const socket: StreamSocket = io(origin, {
    path: appPath(SOCKET_PATH),
    query,
    transports: ["websocket", "polling"],
    tryAllTransports: true,
    autoConnect: false,
    reconnection: false,
    forceNew: true,
  });
  const manager = socket.io;
  let opened: unknown;
  manager.on("open", () => (opened = manager.engine));

  manager.on("close", () => {
    const { transport } = manager.engine;
    // engine.io leaves an unanswered websocket open, and the browser queues every later one to
    // that address behind it for minutes.
    transport.close();
    // It falls back by itself only on an error, and some proxies swallow an upgrade without one.
    const swallowed = opened !== manager.engine && transport.name === "websocket";
    manager.opts.transports = swallowed ? ["polling", "websocket"] : ["websocket", "polling"];
  });
  return socket;
}
