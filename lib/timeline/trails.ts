import { compareTones, type Reading } from "../model/assessment";
import type { Trail } from "../model/trail";

/** At each moment, the worst reading of any of the trails. */
export function worstTrail(trails: readonly Trail<Reading>[]): Trail<Reading> {
  const steps = trails
    .flatMap((trail) =>
      trail.map(({ at, value }, index) => ({ at, value, left: trail[index - 1]?.value })),
    )
    // Times in UTC sort as text, at a fraction of the cost of parsing them.
    .sort((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at)));
  const inForce = new Map<Reading, number>();
  const worst: { at: string; value: Reading }[] = [];

  for (const { at, value, left } of steps) {
    if (left) inForce.set(left, (inForce.get(left) ?? 0) - 1);
    inForce.set(value, (inForce.get(value) ?? 0) + 1);
    let reading = value;
    inForce.forEach((count, other) => {
      if (count > 0 && compareTones(other.tone, reading.tone) < 0) reading = other;
    });
    if (worst.at(-1)?.value !== reading) worst.push({ at, value: reading });
  }
  return worst;
}
