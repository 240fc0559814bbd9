/**
 * Each tone has its own shape and colour, worst first. `busy` is an expected passing state, `off`
 * is not looked at by choice, and `stale` is a value that nobody has confirmed lately.
 */
export const tones = ["bad", "warn", "stale", "unknown", "busy", "off", "ok"] as const;
export type Tone = (typeof tones)[number];

/** How a state is shown. Every view takes it from here, so no two can disagree. */
export interface Reading {
  tone: Tone;
  label: string;
}

export const staleReading: Reading = { tone: "stale", label: "Stale" };

export function compareTones(a: Tone, b: Tone): number {
  return tones.indexOf(a) - tones.indexOf(b);
}

export function needsAttention(tone: Tone): boolean {
  return tone !== "ok" && tone !== "off";
}

/** How many there are of each reading, worst first. */
export function tally(readings: Iterable<Reading>): (Reading & { count: number })[] {
  const counts = new Map<string, Reading & { count: number }>();
  for (const reading of readings) {
    const entry = counts.get(reading.label) ?? { ...reading, count: 0 };
    entry.count += 1;
    counts.set(reading.label, entry);
  }
  return [...counts.values()].sort((a, b) => compareTones(a.tone, b.tone));
}
