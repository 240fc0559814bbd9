import { io, type Socket } from "socket.io-client";
import type { StreamEvent } from "@/lib/core/events";
import { SOCKET_PATH, type BrowserMessages, type ServerMessages } from "@/lib/protocol/socket";
import { appPath } from "../address/paths";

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

export interface LocalClocks {
  /** Never steps, but may stand still while the machine sleeps. */
  monotonic(): number;
  /** Runs through a sleep, but may be stepped or simply wrong. */
  wall(): number;
}

/** How far each heartbeat may pull the estimate back, so that a fast local clock is followed. */
const DRIFT_MS = 1;

/**
 * The server's time, told from its heartbeats. A heartbeat can be late but never early, so the
 * estimate follows the quickest one, and a backlog of old heartbeats is seen to be old.
 */
export class ServerClock {
  private anchor = { server: 0, monotonic: 0, wall: 0 };
  private trusted = false;

  constructor(private readonly local: LocalClocks) {}

  now(): number {
    const { server, monotonic, wall } = this.anchor;
    return server + Math.max(this.local.monotonic() - monotonic, this.local.wall() - wall);
  }

  hear(at: number): void {
    const server = this.trusted ? Math.max(at, this.now() - DRIFT_MS) : at;
    this.anchor = { server, monotonic: this.local.monotonic(), wall: this.local.wall() };
    this.trusted = true;
  }

  /** Takes the next heartbeat at its word: a new connection has no backlog, and clocks do step. */
  distrust(): void {
    this.trusted = false;
  }
}

/** The server may send dozens of batches a second. Each would be a render that nobody can read. */
export const PACE_MS = 200;

/** Hands events on at once after a quiet spell, and in a busy one a few times a second. */
export class PacedEvents {
  private waiting: StreamEvent[] = [];
  private pause: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly deliver: (events: StreamEvent[]) => void) {}

  /** Of the newest event that is waiting, if any is. */
  get lastSeq(): number | undefined {
    return this.waiting.at(-1)?.seq;
  }

  add(events: readonly StreamEvent[]): void {
    for (const event of events) this.waiting.push(event);
    if (this.pause === undefined) this.flush();
  }

  flush(): void {
    const events = this.waiting;
    if (events.length === 0) return;
    this.stop();
    this.deliver(events);
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.flush();
    }, PACE_MS);
  }

  stop(): void {
    this.waiting = [];
    clearTimeout(this.pause);
    this.pause = undefined;
  }
}
