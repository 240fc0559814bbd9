import { setImmediate as breathe } from "node:timers/promises";
import type { Interval } from "@/lib/timeline/spans";
import { search } from "@/lib/util/search";
import type { Happenings } from "@/lib/timeline/happenings";
import { MOST_LANES } from "@/lib/timeline/lay-lanes";
import { denseEntry, type Slot, type Slots } from "@/lib/timeline/slots";
import type { Entry, TimelineFilter } from "@/lib/timeline/timeline";
import { entryFilter, eventEntry } from "@/lib/timeline/to-entry";
import { floorTo } from "@/lib/timeline/zoom";
import { eachEvent } from "../recording";
import type { ChangeCount, History } from "@/server/store/journal";
import { countChanges } from "./count-changes";
import { runGently } from "@/server/util/steps";

interface Options {
  range: Interval;
  bucketMs: number;
  filter: TimelineFilter;
  /** It already holds the other entries, which have the first claim on the list. */
  slots: Slots;
  happenings: Happenings;
}

/** Counts a range's changes, and reads only those that are sparse enough to be listed. */
export async function listChanges(history: History, options: Options, signal: AbortSignal) {
  const { range, bucketMs, filter, slots, happenings } = options;
  const isShown = filter.kinds.includes("changes");
  const counts = isShown ? await runGently(countChanges(history, range, bucketMs), signal) : [];
  const isByWatch = new Set(counts.map(({ watch }) => watch)).size <= MOST_LANES;
  const parts = new Map<Slot, ChangeCount[]>();
  for (const part of counts) {
    const to = Math.min(floorTo(part.at, bucketMs) + bucketMs - 1, range.to);
    const slot = slots.count(
      { from: part.at, to },
      part.count,
      "changes",
      isByWatch ? part.watch : undefined,
    );
    const own = parts.get(slot) ?? [];
    own.push(part);
    parts.set(slot, own);
  }

  const isListed = new Set(slots.split().listed);
  const [isWanted, matches] = [entryFilter(filter), search(filter.q)];
  const entries: Entry[] = [];
  let unsearched = 0;
  for (const [slot, own] of parts) {
    if (isListed.has(slot)) {
      const { from, to, lane: watch } = slot;
      for (const change of eachEvent(history, { from, to, watch, types: ["object.changed"] })) {
        const entry = eventEntry(change, new Map());
        if (!entry || !isWanted(entry)) continue;
        entries.push(entry);
        happenings.addEntry(entry);
      }
      await breathe(undefined, { signal });
      continue;
    }
    // Of a dense stretch, only the watch's name can be searched.
    let count = 0;
    for (const part of own.filter(({ watch }) => matches(watch))) {
      happenings.addTick("changes", part.watch, {
        at: part.at,
        count: part.count,
        mark: "modified",
        label: "A change",
      });
      count += part.count;
    }
    unsearched += slot.count - count;
    if (count > 0) entries.push(denseEntry({ ...slot, count }));
  }
  return { entries, unsearched };
}
