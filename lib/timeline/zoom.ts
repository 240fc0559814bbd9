import { lengthOf, middleOf, type Interval } from "../util/interval";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const YEAR_9000 = Date.UTC(9000, 0);

export const SHORTEST_MS = 2 * SECOND;
export const LONGEST_MS = 400 * DAY;

export const presets = {
  "1m": MINUTE,
  "5m": 5 * MINUTE,
  "15m": 15 * MINUTE,
  "1h": HOUR,
  "6h": 6 * HOUR,
  "24h": DAY,
  "7d": 7 * DAY,
};

const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((times) => times * unit)),
  ...[1, 2, 3, 6, 12].map((times) => times * HOUR),
  ...[1, 2, 7, 14].map((times) => times * DAY),
];

/** The shortest round length of time that cuts a range into no more than `most` parts. */
export function roundStep(range: Interval, most: number): number {
  const least = lengthOf(range) / most;
  return STEPS.find((step) => step >= least) ?? Math.ceil(least / (30 * DAY)) * 30 * DAY;
}

/** Round times for an axis, in a zone that is `offsetMs` ahead of UTC. */
export function axisTicks(range: Interval, most: number, offsetMs: number) {
  const step = Math.max(SECOND, roundStep(range, most));
  const first = Math.ceil((range.from + offsetMs) / step) * step - offsetMs;
  const length = Math.floor((range.to - first) / step) + 1;
  return { step, ticks: Array.from({ length }, (_, index) => first + index * step) };
}

/** Makes a range `factor` times as long. The moment `anchor` keeps its place on screen. */
export function zoom(range: Interval, factor: number, anchor = middleOf(range)): Interval {
  const length = Math.min(Math.max(lengthOf(range) * factor, SHORTEST_MS), LONGEST_MS);
  const from = Math.round(anchor - ((anchor - range.from) / lengthOf(range)) * length);
  return { from, to: from + Math.round(length) };
}

/** Moves a range by a share of its length. */
export function pan(range: Interval, share: number): Interval {
  const shift = Math.round(lengthOf(range) * share);
  return { from: range.from + shift, to: range.to + shift };
}

/** A range that can be shown, with a margin round the given one. */
export function around(range: Interval, margin = 0.1): Interval {
  const length = Math.min(Math.max(lengthOf(range) * (1 + 2 * margin), SHORTEST_MS), LONGEST_MS);
  const from = Math.round(middleOf(range) - length / 2);
  return { from, to: from + Math.round(length) };
}

/** Slides a range back, if it runs past a moment. */
export function endingBy(range: Interval, latest: number): Interval {
  return range.to > latest ? { from: latest - lengthOf(range), to: latest } : range;
}

/** What to show for a typed range. Its start is never moved, and any other change is put in words. */
export function typedRange(
  { from, to }: Interval,
  now: number,
): { range?: Interval; remark?: string } {
  if (!(from < to)) return { remark: "The end must be after the start." };
  if (from >= now) return { remark: "The start is in the future." };
  const range = { from, to: Math.min(to, now) };
  if (lengthOf(range) < SHORTEST_MS)
    return { remark: `A range is at least ${SHORTEST_MS / SECOND} s.` };
  if (lengthOf(range) > LONGEST_MS)
    return { remark: `A range is at most ${LONGEST_MS / DAY} days.` };
  return { range, remark: to > now ? "The end is in the future, so it will end now." : undefined };
}

/** The range between two times of an address, if they are times and in order. */
export function parseRange(from = "", to = ""): Interval | undefined {
  const range = { from: Date.parse(from), to: Date.parse(to) };
  return range.from >= 0 && range.from < range.to && range.to < YEAR_9000 ? range : undefined;
}

/** Round times in the window, for an axis. A fifth of an hour or more would not be round. */
export function timeTicks({ from, to }: Interval, offsetMs = 0): number[] {
  if (to - from >= HOUR) return axisTicks({ from, to }, 7, offsetMs).ticks;
  const step = (to - from) / 5;
  const first = Math.ceil(from / step) * step;
  return Array.from({ length: 5 }, (_, index) => first + index * step);
}
