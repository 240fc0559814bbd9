import { once } from "node:events";
import { createServer, request, type ServerResponse } from "node:http";
import { pipeline } from "node:stream";
import { listenOnFreePort, loopback } from "./free-port";

export interface PeerProxy {
  port: number;
  /** Drops the open and new requests of each member whose id, in hex, `isBlocked` accepts. */
  block: (isBlocked: (sender: string) => boolean) => void;
  /** Holds back the log entries that stream to the member with this id, and to no other. */
  holdEntries: (receiver: string | undefined) => void;
  stop: () => Promise<void>;
}

/**
 * Stands before an etcd member's peer port. Raft messages also travel in the replies to requests
 * that a member makes, so cutting one off takes blocking its requests to the others. All members
 * dial the same address from the same host: only a header tells who is asking.
 */
export async function startPeerProxy(targetPort: number): Promise<PeerProxy> {
  const senders = new Map<ServerResponse, string>();
  /** The reply that carries log entries to each member. Heartbeats have a stream of their own. */
  const entryStreams = new Map<string, ServerResponse>();
  let held: ServerResponse | undefined;
  let isBlocked: (sender: string) => boolean = () => false;

  const server = createServer({ requestTimeout: 0 }, (incoming, response) => {
    const { method, url: path, headers } = incoming;
    const sender = String(headers["x-server-from"]);
    const drop = () => void response.destroy();
    if (isBlocked(sender)) {
      drop();
      return;
    }

    const outgoing = request({ host: loopback, port: targetPort, method, path, headers });
    outgoing.on("error", drop).on("response", (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      pipeline(answer, response, (error) => error && drop());
    });
    incoming.pipe(outgoing);
    senders.set(response, sender);
    if (path?.startsWith("/raft/stream/msgapp/")) entryStreams.set(sender, response);
    response.once("close", () => {
      senders.delete(response);
      outgoing.destroy();
    });
  });

  return {
    port: await listenOnFreePort(server),
    block(next) {
      isBlocked = next;
      for (const [response, sender] of senders) if (isBlocked(sender)) response.destroy();
    },
    holdEntries(receiver) {
      held?.uncork();
      held = receiver === undefined ? undefined : entryStreams.get(receiver);
      held?.cork();
    },
    async stop() {
      if (!server.listening) return;
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
