import { Backoff, BACKOFF_CAP_MS } from "@/server/util/backoff";
import { messageOf } from "@/server/util/errors";
import { HistoryLost, Refused, Throttled } from "./source";

/** A server may ask for a longer pause than our own backoff, but not for ever. */
const MAX_RETRY_AFTER_MS = 60_000;

export type Ending =
  | { next: "resume" }
  | { next: "resync"; loss: HistoryLost }
  | {
      next: "backoff";
      status: "retrying" | "failed";
      message: string;
      atLeastMs?: number;
      /** Set when a resync must follow the pause. Otherwise the watch resumes from its cursor. */
      loss?: HistoryLost;
    };

/** A resync that is needed again this soon, with no event between, has cured nothing. */
const RESYNC_HOLDS_MS = BACKOFF_CAP_MS;

/** Remembers how recent attempts went, so that no way of failing becomes a hot loop. */
export class Pacing {
  private readonly streams = new Backoff();
  /** Apart from the other, because a stream that lives a second or two resets that one. */
  private readonly lists = new Backoff();
  /** How many streams in a row have closed at once, with nothing in them. */
  private emptyStreams = 0;
  /** Nothing has shown that the last list did any good. */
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
    if (!curedNothing) this.lists.reset();

    if (error === undefined) {
      if (this.emptyStreams <= 1) return { next: "resume" };
      const message = "the server accepts the watch and closes it at once, with no event";
      return { next: "backoff", status: "retrying", message };
    }

    const message = messageOf(error);
    if (error instanceof HistoryLost) {
      // If a fresh list did not cure it, another one at once would be a hot loop of lists.
      return this.justListed || curedNothing
        ? { next: "backoff", status: "retrying", message, loss: error }
        : { next: "resync", loss: error };
    }
    // Unlike client-go, we never relist after a refusal or a 5xx: the server still has the history.
    if (error instanceof Refused) return { next: "backoff", status: "failed", message };
    const atLeastMs =
      error instanceof Throttled ? Math.min(error.retryAfterMs, MAX_RETRY_AFTER_MS) : undefined;
    return { next: "backoff", status: "retrying", message, atLeastMs };
  }

  pauseMs({ beforeList }: { beforeList: boolean }): number {
    return Math.max(this.streams.next(), beforeList ? this.lists.next() : 0);
  }
}
