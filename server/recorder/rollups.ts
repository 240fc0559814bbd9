import { BUCKET_MS, type Point, type SeriesId } from "@/lib/protocol";
import { RECENT_MS } from "@/lib/trail";

const BUCKETS = RECENT_MS / BUCKET_MS;
const FIELDS = 4;

/** The recent past of each series, in a ring of buckets: a fixed size however fast samples come. */
export class Rollups {
  /** Each bucket is `[at, count, sum, max]`. */
  private readonly rings = new Map<SeriesId, { ring: Float64Array; sampledAt: number }>();

  record(id: SeriesId, value: number, now: number): void {
    const series = this.rings.get(id) ?? { ring: new Float64Array(BUCKETS * FIELDS), sampledAt: 0 };
    series.sampledAt = now;
    this.rings.set(id, series);

    const at = bucketStart(now);
    const { count, sum, max } = readBucket(series.ring, at);
    series.ring.set([at, count + 1, sum + value, Math.max(max, value)], offsetOf(at));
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
