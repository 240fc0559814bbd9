import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { pause } from "@/server/util/signals";
import { listenOnFreePort, loopback } from "./free-port";

const CHECK_MS = 500;
const CHECK_TIMEOUT_MS = 3000;

interface Replica {
  port: number;
  request: (
    method: "GET",
    path: string,
    body: undefined,
    options: { signal: AbortSignal },
  ) => Promise<{ status: number }>;
}

export interface Balancer {
  port: number;
  /** Whether the replica passed its latest check. */
  isInService: (replica: Replica) => boolean;
  /** While `work` runs, new connections go to this replica whatever its checks say. */
  steering: <Result>(replica: Replica, work: () => Promise<Result>) => Promise<Result>;
  stop: () => Promise<void>;
}

/**
 * A TCP balancer as a cloud puts one before API servers. New connections go in turn to the
 * replicas that pass `/readyz`, or to any while none does. Open ones stay where they are.
 */
export async function startBalancer(replicas: readonly Replica[]): Promise<Balancer> {
  const stopper = new AbortController();
  const inService = new Set(replicas);
  const sockets = new Set<Socket>();
  let steeredTo: Replica | undefined;
  let turn = 0;

  /** One check at a time, so that a slow answer never overrules a later one. */
  async function keepChecking(replica: Replica) {
    while (!stopper.signal.aborted) {
      const options = { signal: AbortSignal.timeout(CHECK_TIMEOUT_MS) };
      const answer = await replica.request("GET", "/readyz", undefined, options).catch(() => null);
      if (answer?.status === 200) inService.add(replica);
      else inService.delete(replica);
      await pause(CHECK_MS, stopper.signal);
    }
  }

  function hold(socket: Socket): Socket {
    sockets.add(socket);
    return socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket));
  }

  /** A replica that refuses the connection is passed over. */
  function relay(client: Socket, [replica, ...others]: Replica[]) {
    if (!replica || client.destroyed) return void client.destroy();
    const passOver = () => relay(client, others);
    const upstream = hold(connect({ host: loopback, port: replica.port, noDelay: true }));
    client.once("close", () => upstream.destroy());
    upstream.once("error", passOver).once("connect", () => {
      upstream.off("error", passOver).once("error", () => client.destroy());
      client.pipe(upstream).pipe(client);
    });
  }

  const rank = (replica: Replica) => (replica === steeredTo ? 2 : Number(inService.has(replica)));
  const server = createServer({ noDelay: true }, (client) => {
    const first = turn++ % replicas.length;
    const inTurn = [...replicas.slice(first), ...replicas.slice(0, first)];
    inTurn.sort((a, b) => rank(b) - rank(a));
    relay(hold(client), inTurn);
  });
  const port = await listenOnFreePort(server);
  for (const replica of replicas) void keepChecking(replica);

  return {
    port,
    isInService: (replica) => inService.has(replica),
    async steering(replica, work) {
      steeredTo = replica;
      try {
        return await work();
      } finally {
        steeredTo = undefined;
      }
    },
    async stop() {
      stopper.abort();
      server.close();
      for (const socket of sockets) socket.destroy();
      await once(server, "close");
    },
  };
}

/** A replica that answers `/readyz` over plain HTTP, as Watchglass does. */
export function checkedOverHttp(port: number): Replica {
  return {
    port,
    request: (_method, path, _body, options) =>
      fetch(`http://${loopback}:${port}${path}`, { ...options, method: "HEAD" }),
  };
}
