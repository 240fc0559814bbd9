import { BUCKET_MS, type Point } from "@/lib/protocol/socket";
import { RECENT_MS } from "@/lib/model/trail";

const BUCKETS = RECENT_MS / BUCKET_MS;
/** Each bucket is `[count, sum, max]`. */
const FIELDS = 3;

/** The recent past of one series: a fixed size however fast samples come. */
export class Ring {
  /** The number of the newest bucket, counted from the epoch. */
  private newest = 0;
  private readonly cells: Float32Array | Float64Array;

  /** A latency needs only half the room of a revision. */
  constructor(Cells: typeof Float32Array | typeof Float64Array) {
    this.cells = new Cells(BUCKETS * FIELDS);
  }

  get sampledAt(): number {
    return this.newest * BUCKET_MS;
  }

  add(at: number, count: number, sum: number, max: number): void {
    const { cells } = this;
    const offset = this.reach(at);
    cells[offset] = (cells[offset] ?? 0) + count;
    cells[offset + 1] = (cells[offset + 1] ?? 0) + sum;
    cells[offset + 2] = Math.max(cells[offset + 2] ?? 0, max);
  }

  put({ at, count, mean, max }: Point): void {
    this.cells.set([count, mean * count, max], this.reach(at));
  }

  /** The points from the bucket that holds `from` to the one that holds `to`. */
  points(from: number, to: number): Point[] {
    const points: Point[] = [];
    const last = Math.min(bucketOf(to), this.newest);
    for (let n = Math.max(bucketOf(from), this.newest - BUCKETS + 1); n <= last; n++) {
      const offset = (n % BUCKETS) * FIELDS;
      const count = this.cells[offset] ?? 0;
      if (count === 0) continue;
      const mean = rounded((this.cells[offset + 1] ?? 0) / count);
      points.push({ at: n * BUCKET_MS, count, mean, max: rounded(this.cells[offset + 2] ?? 0) });
    }
    return points;
  }

  /** Empties the buckets that come round again on the way. */
  private reach(at: number): number {
    const bucket = bucketOf(at);
    for (let n = Math.max(this.newest, bucket - BUCKETS) + 1; n <= bucket; n++) {
      const offset = (n % BUCKETS) * FIELDS;
      this.cells[offset] = this.cells[offset + 1] = this.cells[offset + 2] = 0;
    }
    this.newest = Math.max(this.newest, bucket);
    return (bucket % BUCKETS) * FIELDS;
  }
}

function bucketOf(at: number): number {
  return Math.floor(at / BUCKET_MS);
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}
