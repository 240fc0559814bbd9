import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { listenOnFreePort, loopback } from "@/lab/free-port";

/** An HTTP server on loopback. Its `stop` does not wait for clients. */
export async function serveHttp(listener: RequestListener) {
  const server = createServer(listener);
  const address = `${loopback}:${await listenOnFreePort(server)}`;
  async function stop(): Promise<void> {
    server.close().closeAllConnections();
    await once(server, "close");
  }
  return { address, stop };
}
