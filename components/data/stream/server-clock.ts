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
