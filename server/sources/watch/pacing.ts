import { Backoff, BACKOFF_CAP_MS } from "@/server/util/backoff";
import { classifyEnding, type Ending } from "./classify-ending";

/** A resync that is needed again this soon, with no event between, has cured nothing. */
const RESYNC_HOLDS_MS = BACKOFF_CAP_MS;

/** Remembers how recent attempts went, so that no way of failing becomes a hot loop. */
export class Pacing {
  private readonly streams = new Backoff();
  /** Apart from the other, because a stream that lives a second or two resets that one. */
  private readonly lists = new Backoff();
  private emptyStreams = 0;
  private justListed = false;
  private lastResync: { revision: string; at: number } | undefined;

  /** Whether something has failed since a stream last stayed open. */
  get isWary(): boolean {
    return this.streams.active;
  }

  listed(revision: string, { isResync }: { isResync: boolean }): void {
    this.justListed = true;
    this.lastResync = isResync ? { revision, at: performance.now() } : undefined;
  }

  streamStarted(): void {
    this.emptyStreams += 1;
  }

  /** The stream ended further on than it began, and not by bookmarks alone. */
  streamProgressed(): void {
    this.emptyStreams = 0;
  }

  streamStayedOpen(): void {
    this.streams.reset();
    this.justListed = false;
    this.emptyStreams = 0;
  }

  /** `error` is absent after a clean end. `revision` is the cursor now. */
  classify(error: unknown, revision: string | undefined): Ending {
    const { lastResync } = this;
    const curedNothing =
      lastResync !== undefined &&
      lastResync.revision === revision &&
      performance.now() - lastResync.at < RESYNC_HOLDS_MS;
    const ending = classifyEnding({
      error,
      emptyAgain: this.emptyStreams > 1,
      justListed: this.justListed || curedNothing,
    });
    if (!curedNothing) this.lists.reset();
    return ending;
  }

  pauseMs({ beforeList }: { beforeList: boolean }): number {
    return Math.max(this.streams.next(), beforeList ? this.lists.next() : 0);
  }
}
