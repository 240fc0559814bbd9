import type { StreamEvent } from "@/lib/core/events";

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
