import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { listenOnFreePort, loopback } from "./free-port";

export interface FaultProxy {
  readonly port: number;
  /** Connections that have come in, those that were turned away included. */
  readonly accepted: number;
  /** Connections that their clients still hold, dark ones included. */
  readonly open: number;
  /** Bytes that have come from the target, over all connections. */
  readonly bytesDown: number;
  readonly mode: "pass" | "cut" | "silent";
  /** Resets the open connections, and each new one as it comes, until `heal`. */
  cut: () => void;
  /**
   * Open connections, and new ones until `heal`, go dark: no bytes, no FIN and no RST. They stay
   * dark for good, as after a lost NAT entry.
   */
  silence: () => void;
  /** Resets each connection after that many more bytes toward its client, until `heal`. */
  cutAfter: (bytes: number) => void;
  /** Slows each connection to about this rate toward its client, until `heal`. */
  throttle: (bytesPerSecond: number) => void;
  heal: () => void;
  /** New connections go to this port. Open ones stay where they are. */
  retarget: (port: number) => void;
  stop: () => Promise<void>;
}

interface Link {
  cut: () => void;
  silence: () => void;
  limit: (bytes: number) => void;
}

/** A TCP proxy on loopback that breaks its connections on demand. */
export async function startFaultProxy(targetPort: number): Promise<FaultProxy> {
  const links = new Set<Link>();
  let mode: FaultProxy["mode"] = "pass";
  let byteLimit = Infinity;
  let rate = Infinity;
  let accepted = 0;
  let bytesDown = 0;

  // A cut proxy keeps listening, or another process could take its port.
  const server = createServer({ noDelay: true }, (client) => {
    accepted++;
    const link =
      mode === "pass"
        ? relay(
            client,
            targetPort,
            byteLimit,
            () => rate,
            (bytes) => (bytesDown += bytes),
          )
        : deadEnd(client);
    links.add(link);
    client.once("close", () => links.delete(link));
    if (mode === "cut") link.cut();
  });
  const port = await listenOnFreePort(server);

  function enter(next: typeof mode, bytes = Infinity, bytesPerSecond = Infinity) {
    mode = next;
    rate = bytesPerSecond;
    byteLimit = bytes;
    for (const link of links) {
      link.limit(bytes);
      if (mode === "cut") link.cut();
      if (mode === "silent") link.silence();
    }
  }

  return {
    port,
    get mode() {
      return mode;
    },
    get accepted() {
      return accepted;
    },
    get bytesDown() {
      return bytesDown;
    },
    get open() {
      return links.size;
    },
    cut: () => enter("cut"),
    silence: () => enter("silent"),
    cutAfter: (bytes) => enter("pass", bytes),
    throttle: (bytesPerSecond) => enter("pass", Infinity, bytesPerSecond),
    heal: () => enter("pass"),
    retarget(next) {
      targetPort = next;
    },
    async stop() {
      enter("cut");
      if (server.listening) await once(server.close(), "close");
    },
  };
}

function relay(
  client: Socket,
  port: number,
  budget: number,
  rate: () => number,
  count: (bytes: number) => void,
): Link {
  const target = connect({ host: loopback, port, noDelay: true });
  let passing = true;

  function stopPassing() {
    passing = false;
    client.unpipe(target).resume();
    target.resume();
  }

  client.pipe(target);
  client.on("error", ignore).on("close", () => target.destroy());
  client.on("drain", () => target.resume());
  target.on("error", () => passing && reset(client));
  target.on("end", () => passing && client.end());
  // Unread last words, as TLS has, would keep a client that has gone counted as open.
  target.on("close", () => client.resume());
  target.on("data", (chunk: Buffer) => {
    if (!passing) return;
    count(chunk.length);
    if (chunk.length < budget) {
      budget -= chunk.length;
      if (rate() < Infinity) {
        target.pause();
        setTimeout(() => target.resume(), (chunk.length / rate()) * 1000);
      }
      if (!client.write(chunk)) target.pause();
      return;
    }
    stopPassing();
    // A reset discards what the client has not read yet, so give it a moment to read.
    client.write(chunk.subarray(0, budget), () => setTimeout(reset, 20, client));
  });

  return {
    cut() {
      stopPassing();
      reset(client);
    },
    silence: stopPassing,
    limit: (bytes) => void (budget = bytes),
  };
}

function deadEnd(client: Socket): Link {
  client.on("error", ignore).resume();
  return { cut: () => reset(client), silence: ignore, limit: ignore };
}

function reset(socket: Socket): void {
  // libuv refuses to reset a socket that is already shutting down.
  if (socket.writable) socket.resetAndDestroy();
  else socket.destroy();
}

function ignore(): void {
  // Broken connections are what this proxy is for.
}
