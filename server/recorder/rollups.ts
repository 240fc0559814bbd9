import { RECENT_MS } from "@/lib/model/trail";
import type { RollupBlock } from "@/lib/protocol/slice";
import { BUCKET_MS, type Point, type SeriesId } from "@/lib/protocol/socket";
import { floorTo, type Interval } from "@/lib/util/interval";
import type { CoarseBlock, Journal } from "../store/journal";
import type { Steps } from "../util/steps";
import { Ring } from "./ring";

/** With more nodes than this, theirs are saved by the minute. A fine series takes 100 kB a day. */
export const MOST_FINE_NODES = 250;
const COARSE_MS = 60_000;
const NODES_AT_A_TIME = 1000;
const NODE = "node-latency:";

/** The recent past of each series, in full detail, and the saving of it. */
export class Rollups {
  /** Gives what was saved of a series before this run. */
  earlier: ((id: SeriesId, range: Interval) => Point[]) | undefined;

  /** By node key, so that a probe need not build an id. */
  private readonly nodes = new Map<string, Ring>();
  private readonly others = new Map<string, Ring>();
  /** The first moments that are not in the journal. */
  private readonly unsavedFrom = { nodes: Infinity, others: Infinity };
  private startedAt = -Infinity;

  record(id: SeriesId, value: number, now: number, times = 1): void {
    this.ringOf(id).add(now, times, value * times, value);
    const kind = id.startsWith(NODE) ? "nodes" : "others";
    this.unsavedFrom[kind] = Math.min(this.unsavedFrom[kind], now);
  }

  recordNode(key: string, latencyMs: number, now: number): void {
    const ring = this.nodes.get(key);
    if (ring && this.unsavedFrom.nodes <= now) ring.add(now, 1, latencyMs, latencyMs);
    else this.record(`${NODE}${key}`, latencyMs, now);
  }

  /** Takes up the recent past of the run before. */
  restore(blocks: Iterable<RollupBlock>, now: number): void {
    this.startedAt = now;
    for (const [id, buckets] of [...blocks].flatMap(({ series }) => Object.entries(series))) {
      for (const [at, count, mean, max] of buckets) this.ringOf(id).put({ at, count, mean, max });
    }
  }

  /** The buckets up to `to` that the journal lacks, as one block or none. */
  private unsaved(to: number, withNodes: boolean): RollupBlock[] {
    return this.blockOf(this.ids(withNodes), this.firstUnsaved(withNodes), to);
  }

  /** The same, of one series or of all, in blocks that are each quick to make. */
  *unsavedParts(to: number, only?: string): Generator<RollupBlock> {
    // Saving may go on between two parts, and must not make the later ones begin later.
    const [from, since] = [this.firstUnsaved(true), { ...this.unsavedFrom }];
    const ids = only === undefined ? this.ids(true) : [only];
    for (let start = 0; start < ids.length; start += NODES_AT_A_TIME) {
      yield* this.blockOf(ids.slice(start, start + NODES_AT_A_TIME), from, to, since);
    }
  }

  /** Saves the buckets that are over and, with `partial`, the one that is still filling. */
  *save(
    journal: Pick<Journal, "addRollups" | "addCoarseRollups">,
    now: number,
    { partial = false } = {},
  ): Steps {
    const { unsavedFrom } = this;
    const withNodes = this.nodes.size <= MOST_FINE_NODES;
    const filling = floorTo(now, BUCKET_MS);
    for (const block of this.unsaved(partial ? now : filling - 1, withNodes)) {
      journal.addRollups(block);
    }
    for (const kind of withNodes ? (["others", "nodes"] as const) : (["others"] as const)) {
      if (unsavedFrom[kind] < filling) unsavedFrom[kind] = filling;
    }
    if (withNodes) return;

    unsavedFrom.nodes = Math.max(unsavedFrom.nodes, floorTo(now - RECENT_MS, COARSE_MS));
    while (unsavedFrom.nodes <= now) {
      const from = unsavedFrom.nodes;
      const end = floorTo(from, COARSE_MS) + COARSE_MS;
      if (end > now && !partial) return;
      yield* journal.addCoarseRollups(yield* this.coarse({ from, to: Math.min(end - 1, now) }));
      unsavedFrom.nodes = end;
    }
  }

  /** Notes that the leader has saved a block that ends then, from the samples that we have too. */
  wasSaved(to: number, grain: "fine" | "coarse"): void {
    const { unsavedFrom } = this;
    const hasNodes = grain === "coarse" || this.nodes.size <= MOST_FINE_NODES;
    const next = floorTo(to + 1, BUCKET_MS);
    if (hasNodes && unsavedFrom.nodes < next) unsavedFrom.nodes = next;
    if (grain === "fine" && unsavedFrom.others < next) unsavedFrom.others = next;
  }

  clear(): void {
    this.nodes.clear();
    this.others.clear();
    this.unsavedFrom.nodes = this.unsavedFrom.others = Infinity;
  }

  /** The points from the bucket that holds `since` up to now, as far back as they are kept. */
  points(id: SeriesId, since: number, now: number): Point[] {
    const from = Math.max(since, now - RECENT_MS + BUCKET_MS);
    const before =
      from < this.startedAt ? this.earlier?.(id, { from, to: this.startedAt - 1 }) : [];
    // The fine ones have been restored.
    const coarse = before?.filter(({ ms }) => ms !== undefined) ?? [];
    return [...coarse, ...(this.find(id)?.points(from, now) ?? [])];
  }

  /** Frees the series of things that are gone. */
  prune(now: number): void {
    for (const rings of [this.nodes, this.others]) {
      rings.forEach((ring, id) => {
        if (now - ring.sampledAt > RECENT_MS) rings.delete(id);
      });
    }
  }

  private *coarse({ from, to }: Interval): Steps<CoarseBlock> {
    const points: CoarseBlock["points"] = [];
    for (const [key, ring] of this.nodes) {
      let [count, sum, max] = [0, 0, 0];
      for (const point of ring.points(from, to)) {
        count += point.count;
        sum += point.mean * point.count;
        max = Math.max(max, point.max);
      }
      if (count === 0) continue;
      const length = points.push({ id: NODE + key, count, mean: sum / count, max });
      if (length % NODES_AT_A_TIME === 0) yield;
    }
    return { from, to, points };
  }

  private ids(withNodes: boolean): string[] {
    const ids = [...this.others.keys()];
    if (withNodes) for (const key of this.nodes.keys()) ids.push(NODE + key);
    return ids;
  }

  private firstUnsaved(withNodes: boolean): number {
    const { nodes, others } = this.unsavedFrom;
    return floorTo(Math.min(others, withNodes ? nodes : Infinity), BUCKET_MS);
  }

  private blockOf(ids: string[], from: number, to: number, since = this.unsavedFrom) {
    const series: RollupBlock["series"] = {};
    for (const id of from <= to ? ids : []) {
      const points = this.find(id)?.points(id.startsWith(NODE) ? since.nodes : since.others, to);
      if (points?.length) series[id] = points.map((p) => [p.at, p.count, p.mean, p.max]);
    }
    return Object.keys(series).length > 0 ? [{ from, to, series }] : [];
  }

  private find(id: string): Ring | undefined {
    return id.startsWith(NODE) ? this.nodes.get(id.slice(NODE.length)) : this.others.get(id);
  }

  private ringOf(id: string): Ring {
    const known = this.find(id);
    if (known) return known;
    const isNode = id.startsWith(NODE);
    const ring = new Ring(isNode ? Float32Array : Float64Array);
    if (isNode) this.nodes.set(id.slice(NODE.length), ring);
    else this.others.set(id, ring);
    return ring;
  }
}
