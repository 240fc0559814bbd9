import { formatDuration, formatNumber, plural } from "@/lib/util/format";
import type { Comparison, Figure, Side } from "@/lib/protocol/lab";

/** A wait that outlives its target, or an event that is on its way, for this long is late. */
const LATE_MS = { wait: 2000, event: 750 };

/** What has been measured of one side. A part is absent until its step has begun. */
export interface Measures {
  requests?: { reads: number; watches: number; isFinal: boolean };
  wait?: { outcome: string; afterMs: number } | "running";
  delayMs?: number | "running";
  refusals?: { got: number; shown: number };
}

const questions: [id: string, question: string, figure: (side: Measures) => Figure][] = [
  ["requests", "How many requests did it make for the one object that it followed?", requests],
  ["wait-end", "How long after the deletion did the wait end?", waitEnd],
  ["event-delay", "How long did an event take, just after a clean end?", eventDelay],
  ["errors-shown", "How many of its 403s did it show?", errorsShown],
];

export function figures({ naive, ours }: Record<Side, Measures>): Comparison[] {
  return questions.map(([id, question, figure]) => ({
    id,
    question,
    naive: figure(naive),
    ours: figure(ours),
  }));
}

function requests({ requests }: Measures): Figure {
  if (!requests) return unknown();
  const { reads, watches, isFinal } = requests;
  const value = reads + watches;
  if (!isFinal) return unknown(`${formatNumber(value)} so far`);
  const text = `${plural(reads, "GET")} and ${plural(watches, "watch", "watches")}`;
  // Each watch may take one list to start from.
  return { value, text, tone: watches > 0 && reads <= watches ? "ok" : "bad" };
}

function waitEnd({ wait }: Measures): Figure {
  if (!wait) return unknown();
  if (wait === "running") return unknown("Still waiting");
  const { outcome, afterMs } = wait;
  const text = `${formatDuration(afterMs)}, ${outcome === "timedOut" ? "timed out" : `as ${outcome}`}`;
  const isRight = outcome === "deleted" && afterMs < LATE_MS.wait;
  return { value: Math.round(afterMs), text, tone: isRight ? "ok" : "bad" };
}

function eventDelay({ delayMs }: Measures): Figure {
  if (delayMs === undefined) return unknown();
  if (delayMs === "running") return unknown("Not here yet");
  const tone = delayMs < LATE_MS.event ? "ok" : "bad";
  return { value: Math.round(delayMs), text: formatDuration(delayMs), tone };
}

function errorsShown({ refusals }: Measures): Figure {
  if (!refusals?.got) return unknown();
  const { got, shown } = refusals;
  const text = `${formatNumber(shown)} of ${formatNumber(got)} shown`;
  return { value: shown, text, tone: shown > 0 ? "ok" : "bad" };
}

function unknown(text = "Not measured yet"): Figure {
  return { text, tone: "unknown" };
}
