import type { Ticks } from "./lay-lanes";
import type { Entry, LaneKind, Tick } from "./timeline";
import { addTick } from "./worst-spans";

/** What has happened in each lane: its ticks, and whether there was anything at all. */
export class Happenings {
  readonly ticks: Ticks = new Map();
  private readonly lanes = new Map<LaneKind, Set<string>>();

  constructor(private readonly bucketMs: number) {}

  /** A change of state is drawn as a span, so it gets no tick. */
  addEntry({ kind, lane, at, mark, subject, happened }: Entry): void {
    if (!kind || lane === undefined) return;
    if (!this.lanes.get(kind)?.add(lane)) this.lanes.set(kind, new Set([lane]));
    if (kind !== "other" && kind !== "changes" && mark !== "resync") return;
    this.addTick(kind, lane, { at, count: 1, mark, label: `${subject} ${happened}` });
  }

  addTick(kind: LaneKind, lane: string, tick: Tick): void {
    const lanes = this.ticks.get(kind) ?? new Map<string, Map<number, Tick>>();
    const ticks = lanes.get(lane) ?? new Map<number, Tick>();
    this.ticks.set(kind, lanes.set(lane, ticks));
    addTick(ticks, tick, this.bucketMs);
  }

  has = (kind: LaneKind, lane: string): boolean => this.lanes.get(kind)?.has(lane) ?? false;
}
