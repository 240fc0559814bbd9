import { once } from "node:events";
import { createServer, request, type ServerResponse } from "node:http";
import { pipeline, Transform } from "node:stream";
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
  let starved: string | undefined;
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
      // Log entries have a stream of their own, on which a zero says only that the link is alive.
      const hasEntries = path?.startsWith("/raft/stream/msgapp/");
      const filter = new Transform({
        transform: (chunk, _encoding, pass) =>
          pass(null, hasEntries && sender === starved ? Buffer.of(0) : chunk),
      });
      pipeline(answer, filter, response, (error) => error && drop());
    });
    incoming.pipe(outgoing);
    senders.set(response, sender);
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
      // Each message on that stream builds on the last, so one that has lost some must start again.
      for (const [response, sender] of senders) if (sender === starved) response.destroy();
      starved = receiver;
    },
    async stop() {
      if (!server.listening) return;
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
