import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { every } from "../signals";
import type { LabApiServer } from "./api-server";
import { listenOnFreePort, loopback } from "./free-port";

const CHECK_MS = 500;
const CHECK_TIMEOUT_MS = 3000;

/**
 * A TCP balancer as a cloud puts one before API servers. New connections go in turn to the
 * replicas that pass `/readyz`, or to any while none does. Open ones stay where they are.
 */
export async function startBalancer(replicas: readonly LabApiServer[]) {
  const stopper = new AbortController();
  const ready = new Set(replicas);
  const sockets = new Set<Socket>();
  let turn = 0;

  async function check(replica: LabApiServer) {
    const signal = AbortSignal.timeout(CHECK_TIMEOUT_MS);
    const answer = await replica.request("GET", "/readyz", undefined, { signal }).catch(() => null);
    if (answer?.status === 200) ready.add(replica);
    else ready.delete(replica);
  }

  function hold(socket: Socket): Socket {
    sockets.add(socket);
    return socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket));
  }

  /** A replica that refuses the connection is passed over. */
  function relay(client: Socket, [replica, ...others]: LabApiServer[]) {
    if (!replica || client.destroyed) return void client.destroy();
    const passOver = () => relay(client, others);
    const upstream = hold(connect({ host: loopback, port: replica.port, noDelay: true }));
    upstream.once("error", passOver).once("connect", () => {
      upstream.off("error", passOver).once("error", () => client.destroy());
      client.once("close", () => upstream.destroy());
      client.pipe(upstream).pipe(client);
    });
  }

  const server = createServer({ noDelay: true }, (client) => {
    const first = turn++ % replicas.length;
    const inTurn = [...replicas.slice(first), ...replicas.slice(0, first)];
    relay(
      hold(client),
      inTurn.sort((a, b) => Number(ready.has(b)) - Number(ready.has(a))),
    );
  });
  const port = await listenOnFreePort(server);
  every(CHECK_MS, stopper.signal, () => replicas.forEach((replica) => void check(replica)));

  return {
    port,
    async stop() {
      stopper.abort();
      server.close();
      for (const socket of sockets) socket.destroy();
      await once(server, "close");
    },
  };
}
