import { describeEvent } from "../core/describe";
import type { StreamEvent } from "../core/events";
import type { State } from "../core/state";
import type { Description } from "../model/kind";

/** This many like events, each within `BURST_MS` of the next, are one entry. */
const BURST_SIZE = 4;
export const BURST_MS = 2000;

export interface RecentChange extends Description {
  id: string;
  at: string;
  /** How many more of the same came with it, of those in the feed. */
  more: number;
}

/** A feed of events, newest first, in words and with each burst folded. */
export function recentChanges(
  feed: readonly StreamEvent[],
  upstreams: State["upstreams"],
  isShown?: (told: Description) => boolean,
): RecentChange[] {
  const runs: [RecentChange, ...RecentChange[]][] = [];
  for (const event of feed) {
    const description = describeEvent(event, upstreams);
    if (!description || isShown?.(description) === false) continue;
    const change = { ...description, id: String(event.seq), at: event.at, more: 0 };
    const run = runs.at(-1);
    if (run && continues(run.at(-1) ?? run[0], change)) run.push(change);
    else runs.push([change]);
  }
  return runs.flatMap((run) =>
    run.length < BURST_SIZE ? run : { ...run[0], more: run.length - 1 },
  );
}

function continues(newer: RecentChange, older: RecentChange): boolean {
  return (
    newer.happened === older.happened &&
    newer.place?.view === older.place?.view &&
    Date.parse(newer.at) - Date.parse(older.at) <= BURST_MS
  );
}
