import type { Interval } from "./spans";
import type { Moment, Spell } from "./troubles";

/** Trouble that begins this soon after other trouble has ended belongs with it. */
const NEAR_MS = 15_000;
/** A node that has been down for a week does not make the week one incident. */
const REACH_MS = 5 * 60_000;
/** How far before the trouble an account looks for what coincides with it. */
export const LEAD_MS = 30_000;

export interface TroubleGroup extends Interval {
  spells: Spell[];
  moments: Moment[];
}

/** Groups the trouble that touches a range by when it happened, oldest first. */
export function groupTroubles(
  spells: readonly Spell[],
  moments: readonly Moment[],
  range: Interval,
): TroubleGroup[] {
  const seeds = [
    ...spells.map((spell) => ({ from: spell.from, to: spell.to ?? range.to, spell })),
    ...moments.flatMap(({ trouble, at }) =>
      trouble ? { from: at, to: at, spell: undefined } : [],
    ),
  ].sort((a, b) => a.from - b.from);

  const groups: (TroubleGroup & { reach: number })[] = [];
  for (const { from, to, spell } of seeds) {
    if (from > range.to) break;
    const reach = Math.min(to + NEAR_MS, from + REACH_MS);
    let group = groups.at(-1);
    if (!group || from > group.reach) {
      group = { from, to, reach, spells: [], moments: [] };
      groups.push(group);
    }
    if (spell) group.spells.push(spell);
    group.to = Math.max(group.to, to);
    group.reach = Math.max(group.reach, reach);
  }

  let index = 0;
  for (const moment of moments.toSorted((a, b) => a.at - b.at)) {
    while ((groups[index]?.reach ?? Infinity) < moment.at) index++;
    const group = groups[index];
    if (group && moment.at >= group.from - LEAD_MS) group.moments.push(moment);
  }
  return groups.filter(({ to }) => to >= range.from);
}
