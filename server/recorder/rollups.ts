import type { RollupBlock } from "@/lib/incident/slice";
import { BUCKET_MS, type Point, type SeriesId } from "@/lib/protocol";
import { RECENT_MS } from "@/lib/trail";
import type { Journal } from "../journal/journal";

const BUCKETS = RECENT_MS / BUCKET_MS;
const FIELDS = 4;

/** The recent past of each series, in a ring of buckets: a fixed size however fast samples come. */
export class Rollups {
  /** Each bucket is `[at, count, sum, max]`. */
  private readonly rings = new Map<SeriesId, { ring: Float64Array; sampledAt: number }>();

  /** The start of the first bucket that is not in the journal. */
  private unsavedFrom: number | undefined;

  record(id: SeriesId, value: number, now: number): void {
    const ring = this.ringOf(id, now);
    const at = bucketStart(now);
    const { count, sum, max } = readBucket(ring, at);
    ring.set([at, count + 1, sum + value, Math.max(max, value)], offsetOf(at));
    this.unsavedFrom ??= at;
  }

  /** Takes up the recent past of the run before. */
  restore(blocks: readonly RollupBlock[]): void {
    for (const [id, buckets] of blocks.flatMap(({ series }) => Object.entries(series))) {
      for (const [at, count, mean, max] of buckets) {
        this.ringOf(id as SeriesId, at).set([at, count, mean * count, max], offsetOf(at));
      }
    }
  }

  /** The buckets up to `to` that the journal lacks, as one block or none. */
  unsaved(to: number): RollupBlock[] {
    const from = this.unsavedFrom;
    if (from === undefined || from > to) return [];
    const series: RollupBlock["series"] = {};
    for (const id of this.rings.keys()) {
      const points = this.points(id, from, to);
      if (points.length === 0) continue;
      series[id] = points.map(({ at, count, mean, max }) => [
        at,
        count,
        rounded(mean),
        rounded(max),
      ]);
    }
    return [{ from, to, series }];
  }

  /** Saves the buckets that are over and, with `partial`, the one that is still filling. */
  save(journal: Pick<Journal, "addRollups">, now: number, { partial = false } = {}): void {
    for (const block of this.unsaved(partial ? now : bucketStart(now) - 1)) {
      journal.addRollups(block);
      this.unsavedFrom = bucketStart(now);
    }
  }

  /** The points from the bucket that holds `since` up to now, as far back as they are kept. */
  points(id: SeriesId, since: number, now: number): Point[] {
    const ring = this.rings.get(id)?.ring;
    if (!ring) return [];
    const points: Point[] = [];
    const oldest = bucketStart(Math.max(since, now - RECENT_MS + BUCKET_MS));
    for (let at = oldest; at <= now; at += BUCKET_MS) {
      const { count, sum, max } = readBucket(ring, at);
      if (count > 0) points.push({ at, count, mean: sum / count, max });
    }
    return points;
  }

  /** Frees the series of things that are gone. */
  prune(now: number): void {
    for (const [id, { sampledAt }] of this.rings) {
      if (now - sampledAt > RECENT_MS) this.rings.delete(id);
    }
  }

  private ringOf(id: SeriesId, sampledAt: number): Float64Array {
    const series = this.rings.get(id) ?? { ring: new Float64Array(BUCKETS * FIELDS), sampledAt };
    series.sampledAt = sampledAt;
    this.rings.set(id, series);
    return series.ring;
  }
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}

function bucketStart(time: number): number {
  return time - (time % BUCKET_MS);
}

function offsetOf(at: number): number {
  return ((at / BUCKET_MS) % BUCKETS) * FIELDS;
}

function readBucket(ring: Float64Array, at: number) {
  const offset = offsetOf(at);
  if (ring[offset] !== at) return { count: 0, sum: 0, max: 0 };
  return { count: ring[offset + 1] ?? 0, sum: ring[offset + 2] ?? 0, max: ring[offset + 3] ?? 0 };
}
