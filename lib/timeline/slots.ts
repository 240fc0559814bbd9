import { plural } from "../util/format";
import type { Interval } from "./spans";
import type { Crowd } from "./chapter";
import type { Entry, LaneKind } from "./timeline";
import { severity } from "./worst-spans";
import { floorTo } from "./zoom";

export interface ListLimits {
  /** How many entries may be listed one by one. */
  entries: number;
  /** A slot with more than this is one entry, unless the whole list is short. */
  perSlot: number;
  /** The same for changes, which would otherwise drown the rest. */
  changesPerSlot: number;
}

/** A list as short as this is never summarised. */
const SHORT_LIST = 40;

/** The entries of one kind in one stretch of time: listed one by one, or as one. */
export interface Slot extends Interval {
  id: string;
  kind?: LaneKind;
  /** The watch whose changes these are. */
  lane?: string;
  count: number;
  worst?: Entry;
  /** Empty for changes, which are read only once it is known that they will be listed. */
  entries: Entry[];
}

const nouns: Partial<Record<LaneKind, string>> = {
  changes: "change",
  watches: "watch event",
  nodes: "node event",
  clusters: "cluster event",
  other: "other event",
  notes: "note",
};

/** Bounds a list without dropping anything from it: what is too dense is counted instead. */
export class Slots {
  private readonly slots = new Map<string, Slot>();
  /** Things come in order of time, so most belong where the last of their kind went. */
  private readonly latest = new Map<LaneKind | undefined, Slot>();

  constructor(
    private readonly slotMs: number,
    private readonly limits: ListLimits,
  ) {}

  add(entry: Entry): void {
    const slot = this.count({ from: entry.at, to: entry.to ?? entry.at }, 1, entry.kind);
    keepWorst(slot, entry);
    if (slot.count <= this.mostListed) slot.entries.push(entry);
  }

  /** Counts a crowd at once, if none of it could be listed. Says whether it did. */
  addCrowd({ kind, count, worst, ...during }: Crowd): boolean {
    if (floorTo(during.from, this.slotMs) !== floorTo(during.to, this.slotMs)) return false;
    if (this.slotFor(during.from, kind).count + count <= this.mostListed) return false;
    keepWorst(this.count(during, count, kind), worst);
    return true;
  }

  count({ from, to }: Interval, count: number, kind?: LaneKind, lane?: string): Slot {
    const slot = this.slotFor(from, kind, lane);
    slot.from = Math.min(slot.from, from);
    slot.to = Math.max(slot.to, to);
    slot.count += count;
    return slot;
  }

  /** Health comes before changes, and sparse slots before dense ones. */
  split(): { listed: Slot[]; dense: Slot[] } {
    const isChanges = (slot: Slot) => Number(slot.kind === "changes");
    const slots = [...this.slots.values()].sort(
      (a, b) => isChanges(a) - isChanges(b) || a.count - b.count || (a.id < b.id ? -1 : 1),
    );
    const isShort = slots.reduce((sum, { count }) => sum + count, 0) <= SHORT_LIST;
    const [listed, dense]: [Slot[], Slot[]] = [[], []];
    let room = this.limits.entries;
    for (const slot of slots) {
      const most = slot.kind === "changes" ? this.limits.changesPerSlot : this.limits.perSlot;
      const fits = isShort || slot.count === 1 || slot.count <= Math.min(room, most);
      (fits ? listed : dense).push(slot);
      if (fits) room -= slot.count;
    }
    return { listed, dense };
  }

  private get mostListed(): number {
    return Math.max(this.limits.perSlot, SHORT_LIST);
  }

  private slotFor(at: number, kind?: LaneKind, lane?: string): Slot {
    const start = floorTo(at, this.slotMs);
    const latest = this.latest.get(kind);
    if (latest && latest.lane === lane && floorTo(latest.from, this.slotMs) === start)
      return latest;
    const id = [kind ?? "gaps", start, lane].join(":");
    const slot = this.slots.get(id) ?? { id, kind, lane, from: at, to: at, count: 0, entries: [] };
    this.slots.set(id, slot);
    this.latest.set(kind, slot);
    return slot;
  }
}

function keepWorst(slot: Slot, entry: Entry): void {
  if (!slot.worst || severity(entry.mark) < severity(slot.worst.mark)) slot.worst = entry;
}

export function denseEntry({ id, kind, lane, from, to, count, worst }: Slot): Entry {
  return {
    id,
    kind,
    lane,
    at: from,
    to,
    count,
    mark: worst?.mark ?? "modified",
    subject: plural(count, kind ? (nouns[kind] ?? "event") : "gap"),
    happened: lane === undefined ? "" : `in ${lane}`,
    detail: worst && `among them: ${worst.subject} ${worst.happened}`,
  };
}
