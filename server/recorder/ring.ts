import { RECENT_MS } from "@/lib/model/trail";
import { BUCKET_MS, type Point } from "@/lib/protocol/socket";

const BUCKETS = RECENT_MS / BUCKET_MS;

type Cells = Float32Array | Float64Array;

/** The recent past of one series: a bounded size however fast samples come. */
export class Ring {
  /** The number of the newest bucket, counted from the epoch. */
  private newest = 0;
  /** Each bucket's sum, which is NaN where it has no sample. */
  private readonly sums: Cells;
  /** Each bucket's count and maximum. A series that is sampled less than once a bucket needs none. */
  private spreads: Cells | undefined;

  /** A latency needs only half the room of a revision. */
  constructor(private readonly Cells: typeof Float32Array | typeof Float64Array) {
    this.sums = new Cells(BUCKETS).fill(NaN);
  }

  get sampledAt(): number {
    return this.newest * BUCKET_MS;
  }

  add(at: number, count: number, sum: number, max: number): void {
    const slot = this.reach(at);
    const before = this.sums[slot] ?? NaN;
    if (Number.isNaN(before)) this.write(slot, count, sum, max);
    else
      this.write(slot, this.countIn(slot) + count, before + sum, Math.max(this.maxIn(slot), max));
  }

  put({ at, count, mean, max }: Point): void {
    this.write(this.reach(at), count, mean * count, max);
  }

  /** The points from the bucket that holds `from` to the one that holds `to`. */
  points(from: number, to: number): Point[] {
    const points: Point[] = [];
    const last = Math.min(bucketOf(to), this.newest);
    for (let n = Math.max(bucketOf(from), this.newest - BUCKETS + 1); n <= last; n++) {
      const slot = n % BUCKETS;
      const sum = this.sums[slot] ?? NaN;
      if (Number.isNaN(sum)) continue;
      const count = this.countIn(slot);
      const [mean, max] = [rounded(sum / count), rounded(this.maxIn(slot))];
      points.push({ at: n * BUCKET_MS, count, mean, max });
    }
    return points;
  }

  private countIn(slot: number): number {
    return this.spreads?.[2 * slot] ?? 1;
  }

  private maxIn(slot: number): number {
    return this.spreads?.[2 * slot + 1] ?? this.sums[slot] ?? 0;
  }

  private write(slot: number, count: number, sum: number, max: number): void {
    if (count > 1) {
      this.spreads ??= new this.Cells(2 * BUCKETS).map((_, cell) =>
        cell % 2 === 0 ? 1 : this.maxIn(cell >> 1),
      );
    }
    this.sums[slot] = sum;
    if (!this.spreads) return;
    this.spreads[2 * slot] = count;
    this.spreads[2 * slot + 1] = max;
  }

  /** Empties the buckets that come round again on the way. */
  private reach(at: number): number {
    const bucket = bucketOf(at);
    for (let n = Math.max(this.newest, bucket - BUCKETS) + 1; n <= bucket; n++) {
      this.sums[n % BUCKETS] = NaN;
    }
    this.newest = Math.max(this.newest, bucket);
    return bucket % BUCKETS;
  }
}

function bucketOf(at: number): number {
  return Math.floor(at / BUCKET_MS);
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}
