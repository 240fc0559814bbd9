import type { Ticks } from "./lay-lanes";
import type { Entry, LaneKind, Tick } from "./timeline";
import { addTick } from "./worst-spans";

/** A change of state is drawn as a span, so it gets no tick. */
export function getsTick({ kind, mark }: Entry): boolean {
  return kind === "other" || kind === "changes" || mark === "resync";
}

/** What has happened in each lane: its ticks, and whether there was anything at all. */
export class Happenings {
  readonly ticks: Ticks = new Map();
  private readonly lanes = new Map<LaneKind, Set<string>>();

  constructor(private readonly bucketMs: number) {}

  addEntry(entry: Entry): void {
    const { kind, lane, at, mark, subject, happened } = entry;
    if (!kind || lane === undefined) return;
    if (!this.lanes.get(kind)?.add(lane)) this.lanes.set(kind, new Set([lane]));
    if (!getsTick(entry)) return;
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
