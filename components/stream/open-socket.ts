import { io, type Socket } from "socket.io-client";
import { SOCKET_PATH, type BrowserMessages, type ServerMessages } from "@/lib/protocol";
import { appPath } from "../navigation/app-path";

export type StreamSocket = Socket<ServerMessages, BrowserMessages>;

/** A socket that is not yet connected. `StreamClient` connects it, and decides when to retry. */
export function openSocket(origin: string): StreamSocket {
  return io(origin, {
    path: appPath(SOCKET_PATH),
    transports: ["websocket", "polling"],
    tryAllTransports: true,
    autoConnect: false,
    reconnection: false,
    forceNew: true,
  });
}
