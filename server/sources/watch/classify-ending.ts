import { messageOf } from "@/server/util/errors";
import { HistoryLost, Refused, Throttled } from "./source";

/** A server may ask for a longer pause than our own backoff, but not for ever. */
const MAX_RETRY_AFTER_MS = 60_000;

export interface Outcome {
  /** Absent after a clean end. */
  error?: unknown;
  /** This stream and the one before both closed at once, with nothing in them. */
  emptyAgain: boolean;
  /** Nothing has shown that the last list did any good. */
  justListed: boolean;
}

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

export function classifyEnding({ error, emptyAgain, justListed }: Outcome): Ending {
  if (error === undefined) {
    if (!emptyAgain) return { next: "resume" };
    const message = "the server accepts the watch and closes it at once, with no event";
    return { next: "backoff", status: "retrying", message };
  }

  const message = messageOf(error);
  if (error instanceof HistoryLost) {
    // If a fresh list did not cure it, another one at once would be a hot loop of lists.
    return justListed
      ? { next: "backoff", status: "retrying", message, loss: error }
      : { next: "resync", loss: error };
  }
  // Unlike client-go, we never relist after a refusal or a 5xx: the server still has the history.
  if (error instanceof Refused) return { next: "backoff", status: "failed", message };
  const atLeastMs =
    error instanceof Throttled ? Math.min(error.retryAfterMs, MAX_RETRY_AFTER_MS) : undefined;
  return { next: "backoff", status: "retrying", message, atLeastMs };
}
