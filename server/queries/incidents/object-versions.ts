import { setImmediate as breathe } from "node:timers/promises";
import type { RecordedEvent } from "@/lib/core/events";
import type { ObjectVersion } from "@/lib/protocol/slice";
import type { State } from "@/lib/core/state";
import type { History } from "@/server/store/journal";

const EVENTS_AT_A_TIME = 20_000;

/** Every version of an object that stood at some point from the first checkpoint on. */
export async function objectVersions(
  history: History,
  checkpoints: ReadonlyMap<number, State>,
  events: readonly RecordedEvent[],
): Promise<ObjectVersion[]> {
  const versions: ObjectVersion[] = [];
  const standing = new Map<string, Map<string, ObjectVersion>>();

  function begin(version: ObjectVersion): void {
    const own = standing.get(version.watch) ?? new Map<string, ObjectVersion>();
    standing.set(version.watch, own.set(version.key, version));
    versions.push(version);
  }

  async function readAfresh(watches: Iterable<string>, since: number): Promise<void> {
    for (const watch of new Set(watches)) {
      for (const version of standing.get(watch)?.values() ?? []) version.until ??= since;
      standing.delete(watch);
      for (const object of history.objects(watch, since) ?? []) begin({ watch, since, ...object });
      await breathe();
    }
  }

  const [start] = checkpoints.values();
  if (start) await readAfresh(start.watches.keys(), start.seq);
  for (const [index, event] of events.entries()) {
    const { seq } = event;
    if (event.type === "object.changed") {
      const { watch, key, revision, identity = "", after: summary } = event;
      const last = standing.get(watch)?.get(key);
      if (last) last.until ??= seq;
      if (event.change !== "deleted")
        begin({ watch, since: seq, key, revision, identity, summary });
    } else if (event.type === "recording.resumed") {
      await readAfresh([...standing.keys(), ...(checkpoints.get(seq)?.watches.keys() ?? [])], seq);
    } else if (
      event.type === "watch.listed" ||
      event.type === "watch.removed" ||
      (event.type === "watch.added" && !event.resumed)
    ) {
      await readAfresh([event.watch], seq);
    }
    if (index % EVENTS_AT_A_TIME === 0) await breathe();
  }
  return versions;
}
