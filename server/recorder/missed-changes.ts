import type { EventBody } from "@/lib/core/events";
import type { State } from "@/lib/core/state";
import { foldUpTo } from "../queries/recording";
import type { Commit, History, StoredObject } from "../store/journal";
import { stored } from "../store/object-tables";
import { emptiedBy } from "../store/sqlite-journal";
import { countChanges, diff } from "../queries/diff";

/** A resync for each watch whose objects are no longer what the journal last heard. */
export function missedChanges(
  recorded: History,
  state: State,
  contents: ReadonlyMap<string, readonly StoredObject[]>,
  unseenSince: string,
): EventBody[] {
  const last = foldUpTo(recorded, Number.MAX_SAFE_INTEGER);
  return [...contents].flatMap(([watch, objects]): EventBody[] => {
    const [then, now] = [last?.watches.get(watch), state.watches.get(watch)];
    if (!last || !then || !now || then.target !== now.target) return [];
    if (then.revision === "0" || now.revision === "0") return [];

    const { revision, store } = now;
    const kept = recorded.objects(watch, last.seq);
    if (!kept) return [];
    const known = new Map(kept.map((object) => [object.key, object]));
    const changes = diff(known, objects, { revision, compareIdentity: true });
    if (changes.length === 0) return [];
    return [
      ...changes.map((change) => ({
        type: "object.changed" as const,
        watch,
        ...change,
        inferred: true,
      })),
      {
        type: "watch.resynced",
        watch,
        cause: "unrecorded",
        detail: "these changes came while the journal could not be written",
        from: then.revision,
        to: revision,
        store,
        unseenSince: then.confirmedAt ?? unseenSince,
        ...countChanges(changes),
        durationMs: 0,
      },
      // The live state has counted these changes already, so its count is set right again.
      { type: "watch.listed", watch, revision, store, objects: objects.length, durationMs: 0 },
    ];
  });
}

/** A watch's objects as they will be once a commit is in the journal. Absent if some are unknown. */
export function objectsAfter(
  watch: string,
  recorded: StoredObject[] | undefined,
  { events, baselines }: Commit,
): StoredObject[] | undefined {
  const own = events.filter((event) => "watch" in event && event.watch === watch);
  if (own.length === 0) return recorded;
  const byKey = (objects: readonly StoredObject[]) => new Map(objects.map((one) => [one.key, one]));
  let objects = recorded && byKey(recorded);
  for (const event of own) {
    const baseline = emptiedBy(event) === undefined ? baselines?.get(event.seq)?.get(watch) : [];
    if (baseline) objects = byKey(baseline.map(stored));
    if (event.type !== "object.changed") continue;
    const { key, change, revision, identity = "", after: summary } = event;
    if (change === "deleted") objects?.delete(key);
    else objects?.set(key, { key, revision, identity, summary });
  }
  return objects && [...objects.values()];
}
