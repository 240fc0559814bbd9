import { once } from "node:events";
import type { Server } from "node:http";
import { isIPv6, type AddressInfo, type Socket } from "node:net";
import { errorCode, messageOf } from "../util/errors";
import { onAbort } from "../util/signals";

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
  const name = isIPv6(host) ? `[${host}]` : host;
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
