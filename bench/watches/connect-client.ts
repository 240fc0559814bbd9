import { Agent } from "node:http";
import type { Socket as TcpSocket } from "node:net";
import { io, type Socket } from "socket.io-client";
import type { BrowserMessages, Interests, ServerMessages } from "@/lib/protocol/socket";
import type { BenchContext } from "../harness/benchmark";
import { until } from "../harness/until";

export type Client = Awaited<ReturnType<typeof connectClient>>;

/** Keeps its connections in sight, to count what really crosses the wire. */
class CountingAgent extends Agent {
  readonly made: TcpSocket[] = [];

  override createConnection(...args: Parameters<Agent["createConnection"]>) {
    const connection = super.createConnection(...args) as TcpSocket;
    this.made.push(connection);
    return connection;
  }
}

/** A socket client that has had its snapshot. It never reconnects, so a drop shows as a loss. */
export async function connectClient(
  url: string,
  interests: Partial<Interests>,
  { teardown, signal }: BenchContext,
) {
  const agent = new CountingAgent();
  const socket: Socket<ServerMessages, BrowserMessages> = io(url, {
    transports: ["websocket"],
    reconnection: false,
    forceNew: true,
    timeout: 60_000,
    // Its types are those for a browser.
    agent: agent as unknown as string,
  });
  teardown.add(() => void socket.close());
  const seen = { snapshots: 0, snapshotAt: NaN, nodes: 0, heartbeats: 0 };
  socket.on("snapshot", ({ nodes }) => {
    seen.snapshots += 1;
    seen.snapshotAt = performance.now();
    seen.nodes = nodes.length;
  });
  socket.on("heartbeat", () => (seen.heartbeats += 1));
  socket.emit("follow", { watches: [], nodes: [], series: [], ...interests });
  await until("a client's snapshot", signal, () => seen.snapshots > 0 && seen.heartbeats > 1);
  return {
    socket,
    seen,
    wireBytes: () => agent.made.reduce((sum, { bytesRead }) => sum + bytesRead, 0),
  };
}
