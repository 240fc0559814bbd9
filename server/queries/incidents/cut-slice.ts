import { sourceOfWatch } from "@/lib/model/assessment";
import { scanTurns } from "../timeline/scan-health";
import type { RecordedEvent } from "@/lib/core/events";
import { toSnapshot, type State } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import { RECENT_MS } from "@/lib/model/trail";
import { INCIDENT_LIMITS } from "@/lib/protocol/incident";
import type { ObjectVersion, Slice } from "@/lib/protocol/slice";
import type { Interval } from "@/lib/util/interval";
import type { History } from "@/server/store/journal";
import { Refusal } from "@/server/util/errors";
import { eachEvent, foldUpTo, scanStart, type Recording } from "../recording";
import { tooLong } from "./incident-file";
import { setImmediate as nextTurn } from "node:timers/promises";

const EVENTS_AT_A_TIME = 2000;

/** Cuts a range out of a recording, narrowed to the part that is kept, with its lead-up. */
export async function cutSlice({ history, extent }: Recording, wanted: Interval) {
  const range = { from: Math.max(wanted.from, extent.from), to: Math.min(wanted.to, extent.to) };
  const notKept = new Refusal(
    "not-found",
    `that range is not kept: history runs from ${isoTime(extent.from)} to ${isoTime(extent.to)}`,
  );
  const lead = scanStart(history, range.from);
  const start = foldUpTo(history, range.from - 1) ?? lead;
  if (!lead || !start || range.from > range.to) throw notKept;

  const cited = await citedObjects(history, range);
  const checkpoints = new Map([[lead.seq, lead]]);
  const events: RecordedEvent[] = [];
  let size = 0;
  for (const recorded of eachEvent(history, { after: lead.seq, to: range.to })) {
    const event = recorded.seq > start.seq ? recorded : withoutContent(recorded, cited);
    size += JSON.stringify(event).length;
    if (size > INCIDENT_LIMITS.bytes) throw tooLong();
    // No fold can cross a stretch that was not recorded, so the state after it goes in too.
    const restated = event.type === "recording.resumed" && history.checkpoint(Date.parse(event.at));
    if (restated) checkpoints.set(restated.seq, restated);
    if (events.push(event) % EVENTS_AT_A_TIME === 0) await nextTurn();
  }
  const objects = await objectVersions(history, start, checkpoints, events);

  // The views show the recent past of a moment, and the first moment has one too.
  const shown = { ...range, from: range.from - RECENT_MS };
  const rollups = history.rollups(shown);
  for (const block of history.coarseRollups(shown)) {
    size += JSON.stringify(block).length;
    if (size > INCIDENT_LIMITS.bytes) throw tooLong();
    rollups.push(block);
    await nextTurn();
  }
  // Pruning may have run meanwhile.
  if ((history.oldest()?.seq ?? Infinity) > lead.seq) throw notKept;

  const slice: Slice = {
    checkpoints: [...checkpoints.values()].map(toSnapshot),
    marks: history.marks(lead.seq, range.to),
    events,
    objects,
    rollups,
    gaps: history.gaps(shown),
    notes: history.notes(range),
  };
  return { from: isoTime(range.from), to: isoTime(range.to), slice };
}

/** The objects that the range's trouble depends on, as SOURCE KEY. Its account may cite their changes. */
async function citedObjects(history: History, range: Interval): Promise<Set<string>> {
  const cited = new Set<string>();
  await scanTurns(history, range, ({ member }) => {
    for (const { source, key } of member.related?.objects ?? []) cited.add(`${source} ${key}`);
  });
  return cited;
}

/** What changed in the lead-up was not asked for, so no more of it is kept than may be cited. */
function withoutContent(event: RecordedEvent, cited: ReadonlySet<string>): RecordedEvent {
  if (event.type !== "object.changed") return event;
  const { before, after, key, fields, moreFields, by, identity, ...bare } = event;
  const isCited = cited.has(`${sourceOfWatch(event.watch)} ${key}`);
  return isCited ? { ...bare, key, fields, moreFields, by } : { ...bare, key: "" };
}

const CHANGES_AT_A_TIME = 20_000;

/** Every version of an object that stood at some point from the state `start` on. */
async function objectVersions(
  history: History,
  start: State,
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
      await nextTurn();
    }
  }

  await readAfresh(start.watches.keys(), start.seq);
  for (const [index, event] of events.entries()) {
    const { seq } = event;
    if (seq <= start.seq) continue;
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
    if (index % CHANGES_AT_A_TIME === 0) await nextTurn();
  }
  return versions;
}
