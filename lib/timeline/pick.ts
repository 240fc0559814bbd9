import type { Interval, Span } from "./spans";
import type { Entry, Tick, Timeline, TimelineLane } from "./timeline";
import { severity } from "./worst-spans";
import { contains, floorTo } from "./zoom";

export function tickNear({ ticks }: TimelineLane, at: number, nearMs: number): Tick | undefined {
  const distance = (tick: Tick) => Math.abs(tick.at - at);
  return ticks
    .filter((tick) => distance(tick) <= nearMs)
    .sort((a, b) => distance(a) - distance(b))[0];
}

/** The worst state near a moment, since a short failure is too thin to point at. */
export function spanNear({ spans }: TimelineLane, at: number, nearMs: number): Span | undefined {
  return spans
    .filter(({ from, to }) => contains({ from: from - nearMs, to: to + nearMs }, at))
    .sort((a, b) => severity(a.reading.tone) - severity(b.reading.tone))[0];
}

export function bucketOf({ at }: Tick, bucketMs: number): Interval {
  const from = floorTo(at, bucketMs);
  return { from, to: from + bucketMs };
}

/** The listed entries that a tick stands for. */
export function entriesOf(tick: Tick, lane: TimelineLane, timeline: Timeline): Entry[] {
  return timeline.entries.filter(
    (entry) =>
      entry.kind === lane.kind &&
      (entry.lane === lane.id || lane.folded !== undefined) &&
      entry.count === undefined &&
      (lane.kind !== "watches" || entry.mark === "resync") &&
      floorTo(entry.at, timeline.bucketMs) === floorTo(tick.at, timeline.bucketMs),
  );
}
