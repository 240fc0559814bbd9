import type { Description } from "@/lib/core/describe-event";
import type { EventOf } from "@/lib/core/events";
import type { Reading } from "@/lib/model/reading";
import type { Wait, WaitOutcome } from "./wait";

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

export function readWait({ outcome, error }: Wait): Reading {
  if (outcome) return outcomes[outcome];
  return error === undefined
    ? { tone: "busy", label: "Waiting" }
    : { tone: "warn", label: "Retrying" };
}

export function describeWait(event: EventOf<"wait.started" | "wait.ended">): Description {
  const place = { view: "watches", watch: event.watch, tab: "waits" } as const;
  const about = { subject: `Wait on ${event.key}`, place };
  const goals = event.for.join(", then ");
  if (event.type === "wait.started") {
    return { ...about, mark: "busy", happened: "started", detail: goals };
  }
  const { tone: mark, happened } = outcomes[event.outcome];
  return { ...about, mark, happened, detail: `${goals}: ${event.detail}` };
}
