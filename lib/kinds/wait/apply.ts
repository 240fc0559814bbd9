import type { EventOf } from "@/lib/core/events";
import { WAIT_LIMITS, type WaitOutcome } from "./wait";
import type { Draft } from "@/lib/model/draft";

export function applyWaitEvent(
  draft: Draft,
  event: EventOf<"wait.started" | "wait.observed" | "wait.ended">,
): void {
  const { wait: id, at } = event;
  switch (event.type) {
    case "wait.started": {
      const { watch, key, timeoutMs } = event;
      draft.waits.set(id, { id, watch, key, for: event.for, timeoutMs, startedAt: at });
      break;
    }
    case "wait.observed":
      draft.waits.update(id, () => ({ lastSeen: event.lastSeen, error: event.error }));
      break;
    case "wait.ended":
      end(draft, id, { outcome: event.outcome, detail: event.detail, endedAt: at });
      break;
  }
}

/** A server that crashed could not say that its waits had ended. */
export function interruptWaits(draft: Draft, at: string): void {
  const detail = "Watchglass stopped without warning while it was waiting";
  for (const id of [...draft.waits.rows.keys()]) {
    end(draft, id, { outcome: "interrupted", detail, endedAt: at });
  }
}

function end(
  { waits }: Draft,
  id: string,
  ending: { outcome: WaitOutcome; detail: string; endedAt: string },
): void {
  const wait = waits.get(id);
  if (!wait || wait.outcome) return;
  // Moved to the end, so that the waits that ended first are the first to be forgotten.
  waits.delete(id);
  waits.set(id, { ...wait, error: undefined, ...ending });
  const ended = [...waits.rows.values()].filter(({ outcome }) => outcome);
  for (const old of ended.slice(0, -WAIT_LIMITS.ended)) waits.delete(old.id);
}
