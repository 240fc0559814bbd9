import type { EventOf } from "@/lib/core/events";
import type { Draft } from "@/lib/core/state";
import type { Reading } from "@/lib/model/assessment";
import type { Description, Kind } from "@/lib/model/kind";
import { WAIT_LIMITS, waitEvents, waitRow, type Wait, type WaitOutcome } from "./wait";

const outcomes: Record<WaitOutcome, Reading & { happened: string }> = {
  met: { tone: "ok", label: "Met", happened: "was met" },
  timedOut: { tone: "bad", label: "Timed out", happened: "timed out" },
  failed: { tone: "bad", label: "Failed", happened: "failed" },
  invalid: { tone: "bad", label: "Invalid", happened: "is invalid" },
  refused: { tone: "bad", label: "Refused", happened: "was refused" },
  deleted: { tone: "warn", label: "Deleted", happened: "lost its object" },
  replaced: { tone: "warn", label: "Replaced", happened: "lost its object" },
  absent: { tone: "warn", label: "Absent", happened: "found no object" },
  interrupted: { tone: "unknown", label: "Interrupted", happened: "was interrupted" },
  cancelled: { tone: "off", label: "Cancelled", happened: "was cancelled" },
};

/** A wait is somebody's question, so its outcome is no fault of the estate. */
export const waitKind: Kind<Wait, typeof waitEvents> = {
  nouns: ["wait", "waits"],
  counted: false,
  row: waitRow,
  keyOf: ({ id }) => id,
  belongsTo: ({ watch }) => ({ watch }),
  events: waitEvents,
  apply: {
    "wait.started": ({ seq, at: startedAt, type, wait: id, ...wanted }, { waits }) =>
      waits.set(id, { id, ...wanted, startedAt }),
    "wait.observed": ({ wait, lastSeen, error, reached }, { waits }) =>
      waits.update(wait, () => ({ lastSeen, error, ...(reached && { reached }) })),
    "wait.ended": ({ wait, outcome, detail, at: endedAt }, draft) =>
      end(draft, wait, { outcome, detail, endedAt }),
    // A server that crashed could not say that its waits had ended.
    "run.started": ({ at, replica, unseenSince: endedAt = at }, draft) => {
      if (replica !== undefined) return;
      const detail = "Watchglass stopped without warning while it was waiting";
      for (const { id } of [...draft.waits.values()]) {
        end(draft, id, { outcome: "interrupted", detail, endedAt });
      }
    },
  },
  elapse: undefined,
  unobserved: (wait) => wait,
  assess: (wait) => ({
    name: `Wait on ${wait.key}`,
    place: placeOf(wait),
    reading: readWait(wait),
    reason: wait.detail ?? wait.error ?? wait.lastSeen ?? "",
    since: wait.endedAt ?? wait.startedAt,
    lane: false,
    faults: [],
  }),
  lanes: { kind: "other", title: "Other" },
  strip: () => [],
  describe: { "wait.started": describeWait, "wait.ended": describeWait },
  alerts: [],
  gauges: [],
  cards: [],
  isOnCard: () => false,
  forCard: (wait) => wait,
};

function placeOf({ watch }: Pick<Wait, "watch">) {
  return { view: "watches", watch, tab: "waits" } as const;
}

export function readWait({ outcome, error }: Wait): Reading {
  if (outcome) return outcomes[outcome];
  return error === undefined
    ? { tone: "busy", label: "Waiting" }
    : { tone: "warn", label: "Retrying" };
}

function describeWait(event: EventOf<"wait.started" | "wait.ended">): Description {
  const about = { subject: `Wait on ${event.key}`, place: placeOf(event), lane: "Waits" };
  const goals = event.for.join(", then ");
  if (event.type === "wait.started") {
    return { ...about, mark: "busy", happened: "started", detail: goals };
  }
  const { tone: mark, happened } = outcomes[event.outcome];
  return { ...about, mark, happened, detail: `${goals}: ${event.detail}` };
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
