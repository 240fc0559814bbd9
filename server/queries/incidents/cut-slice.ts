import type { EventOf, RecordedEvent } from "@/lib/core/events";
import { toSnapshot, type State } from "@/lib/core/state";
import { sourceOfWatch } from "@/lib/model/assessment";
import { isoTime } from "@/lib/model/fields";
import { RECENT_MS } from "@/lib/model/trail";
import type { ObjectVersion, SliceRow } from "@/lib/protocol/slice";
import type { Interval } from "@/lib/util/interval";
import type { History } from "@/server/store/journal";
import { Refusal } from "@/server/util/errors";
import { garbageLimiter } from "@/server/util/garbage";
import { eachEvent, foldUpTo, scanStart, type Recording } from "../recording";
import { scanTurns } from "../timeline/scan-health";

export function notKept({ from, to }: Interval): Refusal {
  const why = `that range is not kept: history runs from ${isoTime(from)} to ${isoTime(to)}`;
  return new Refusal("not-found", why);
}

/** The views show the recent past of a moment, and the first moment has one too. */
export function shownIn(range: Interval): Interval {
  return { ...range, from: range.from - RECENT_MS };
}

/** A version lives until its object's next change, and so nearly all of them die old. */
const limitGarbage = garbageLimiter();
const EVENTS_AT_A_TIME = 2000;

/** The rows of a range of a recording, with its lead-up. Each is read as its turn comes. */
export async function cutSlice(
  recording: Recording,
  range: Interval,
  signal: AbortSignal,
): Promise<Iterable<SliceRow>> {
  const { history, extent } = recording;
  limitGarbage();
  const cited = await citedObjects(history, range, signal);
  const { opening, lead, start } = startOf(recording, range);

  return (function* (): Generator<SliceRow> {
    for (let row = opening.pop(); row; row = opening.pop()) yield row;
    for (const mark of history.marks(lead.seq, range.to)) yield ["marks", mark];
    const versions = new Versions(history, start);
    let count = 0;
    for (const recorded of eachEvent(history, { after: lead.seq, to: range.to })) {
      if (count++ % EVENTS_AT_A_TIME === 0) limitGarbage();
      const isLeadUp = recorded.seq <= start.seq;
      yield ["events", isLeadUp ? withoutContent(recorded, cited) : recorded];
      // No fold can cross a stretch that was not recorded, so the state after it goes in too.
      const restated =
        recorded.type === "recording.resumed" ? history.checkpointAfter(recorded.seq) : undefined;
      if (restated) yield ["checkpoints", toSnapshot(restated)];
      if (isLeadUp) continue;
      for (const version of versions.endedBy(recorded, restated)) yield ["objects", version];
    }
    for (const version of versions.rest()) yield ["objects", version];

    const shown = shownIn(range);
    for (const block of history.rollups(shown)) yield ["rollups", block];
    for (const block of history.coarseRollups(shown)) yield ["rollups", block];
    for (const gap of history.gaps(shown)) yield ["gaps", gap];
    for (const note of history.notes(range)) yield ["notes", note];
    // Pruning may have run meanwhile.
    const oldest = history.oldest();
    if (!oldest || oldest.seq > lead.seq)
      throw notKept({ ...extent, from: oldest?.at ?? extent.to });
  })();
}

/** A state is the largest thing that an export reads, so none is held once its row is written. */
function startOf({ history, extent }: Recording, range: Interval) {
  const lead = scanStart(history, range.from);
  const start = foldUpTo(history, range.from - 1) ?? lead;
  if (!lead || !start) throw notKept(extent);
  history.dropHeld?.();
  const opening: SliceRow[] = [["checkpoints", toSnapshot(lead)]];
  const watches = [...start.watches.keys()];
  return { opening, lead: { seq: lead.seq }, start: { seq: start.seq, watches } };
}

/** The objects that the range's trouble depends on, as SOURCE KEY. Its account may cite their changes. */
async function citedObjects(history: History, range: Interval, signal: AbortSignal) {
  const cited = new Set<string>();
  await scanTurns(
    history,
    range,
    ({ member }) => {
      for (const { source, key } of member.related?.objects ?? []) cited.add(`${source} ${key}`);
    },
    signal,
  );
  return cited;
}

/** What changed in the lead-up was not asked for, so no more of it is kept than may be cited. */
function withoutContent(event: RecordedEvent, cited: ReadonlySet<string>): RecordedEvent {
  if (event.type !== "object.changed") return event;
  const { before, after, key, fields, moreFields, by, identity, ...bare } = event;
  const isCited = cited.has(`${sourceOfWatch(event.watch)} ${key}`);
  return isCited ? { ...bare, key, fields, moreFields, by } : { ...bare, key: "" };
}

/** The version of an object that a change begins, if it leaves one. */
export function versionAfter(event: EventOf<"object.changed">): ObjectVersion | undefined {
  const { watch, seq: since, key, revision, identity = "", after: summary } = event;
  return event.change === "deleted"
    ? undefined
    : { watch, since, key, revision, identity, summary };
}

/** Follows the versions of objects, and holds only those that still stand. */
class Versions {
  private readonly standing = new Map<string, Map<string, ObjectVersion>>();

  constructor(
    private readonly history: History,
    start: { seq: number; watches: string[] },
  ) {
    for (const watch of start.watches) this.readAfresh(watch, start.seq);
  }

  endedBy(event: RecordedEvent, restated: State | undefined): ObjectVersion[] {
    const ended = this.follow(event, restated);
    for (const version of ended) version.until = event.seq;
    return ended;
  }

  *rest(): Generator<ObjectVersion> {
    for (const own of this.standing.values()) yield* own.values();
  }

  private follow(event: RecordedEvent, restated: State | undefined): ObjectVersion[] {
    if (event.type === "object.changed") {
      const own = this.standing.get(event.watch) ?? new Map<string, ObjectVersion>();
      this.standing.set(event.watch, own);
      const [last, next] = [own.get(event.key), versionAfter(event)];
      if (next) own.set(event.key, next);
      else own.delete(event.key);
      return last ? [last] : [];
    }
    if (event.type === "recording.resumed") {
      const watches = new Set([...this.standing.keys(), ...(restated?.watches.keys() ?? [])]);
      return [...watches].flatMap((watch) => this.readAfresh(watch, event.seq));
    }
    const isAfresh =
      event.type === "watch.listed" ||
      event.type === "watch.removed" ||
      (event.type === "watch.added" && !event.resumed);
    return isAfresh ? this.readAfresh(event.watch, event.seq) : [];
  }

  /** Gives those that stood before. */
  private readAfresh(watch: string, since: number): ObjectVersion[] {
    const before = [...(this.standing.get(watch)?.values() ?? [])];
    limitGarbage();
    const objects = this.history.objects(watch, since) ?? [];
    this.standing.set(watch, new Map(objects.map((one) => [one.key, { watch, since, ...one }])));
    return before;
  }
}
