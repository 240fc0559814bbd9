import type { Slowdown } from "@/lib/kinds/run/run";
import type { Load } from "./protocol";

export const REVIEW_MS = 1000;
/** A probe is late after half its interval, or after this long. */
const LATE_MS = 500;
/** An overload begins after so many reviews in a row that find it, and ends after as many that do not. */
const REVIEWS = 3;
/** Probes that are late but come this near to their number are not stretched. */
const ENOUGH = 0.95;
/** Figures are told again when they have moved this much, and no more often than this. */
const NEWS = 1.1;
const RETELL_MS = 10_000;

/** How many nodes ask for each interval, in ms. */
export type Demand = ReadonlyMap<number, number>;

interface Period {
  from: number;
  probes: number;
  late: number;
}

/** Notices when fewer probes are made than the checks ask for, and says by how much. */
export class LoadMeter {
  private period: Period;
  /** The latest periods in which most probes were late, since the last calm. */
  private behind: (Period & { to: number })[] = [];
  private calmReviews = 0;
  private told: { stretch: Slowdown; at: number } | undefined;

  constructor(
    private readonly onChange: (load: Load) => void,
    private readonly now: () => number,
  ) {
    this.period = { from: now(), probes: 0, late: 0 };
  }

  /** `lateMs` is only the wait for this process: not for DNS, the rate cap or the node itself. */
  count(lateMs: number, intervalMs: number): void {
    this.period.probes += 1;
    if (lateMs > Math.min(intervalMs / 2, LATE_MS)) this.period.late += 1;
  }

  /** Call it every `REVIEW_MS`. What holds back one address is told unless all are held back. */
  review(demand: () => Demand, maxRate = Infinity, ofAddress?: Slowdown): void {
    const capacity = this.measureCapacity();
    const isLimited = Math.min(capacity, maxRate) < Infinity;
    const stretch = (isLimited ? slowdownOf(demand(), capacity, maxRate) : undefined) ?? ofAddress;
    this.tell(stretch && roundedOff(stretch));
  }

  /** Probes a second, which is known only while the machine is behind. */
  private measureCapacity(): number {
    const { period } = this;
    const to = this.now();
    this.period = { from: to, probes: 0, late: 0 };
    if (period.late * 2 > period.probes) {
      this.behind = [...this.behind, { ...period, to }].slice(-2 * REVIEWS);
      this.calmReviews = 0;
    } else if (++this.calmReviews >= REVIEWS || this.behind.length < REVIEWS) this.behind = [];

    if (this.behind.length < REVIEWS) return Infinity;
    const probes = sum(this.behind.map((each) => each.probes));
    return (probes * 1000) / sum(this.behind.map((each) => each.to - each.from));
  }

  private tell(stretch: Slowdown | undefined): void {
    const { told } = this;
    const at = this.now();
    if (stretch?.cause === told?.stretch.cause) {
      if (!stretch || !told || at - told.at < RETELL_MS || !differ(stretch, told.stretch)) return;
    }
    this.told = stretch && { stretch, at };
    const again = stretch?.cause === told?.stretch.cause;
    this.onChange({ stretch, again });
  }
}

function slowdownOf(demand: Demand, capacity: number, maxRate: number): Slowdown | undefined {
  const asked = rounded(sum([...demand].map(([ms, nodes]) => (nodes * 1000) / ms)), 6);
  const isMachine = capacity < Math.min(asked, maxRate) * ENOUGH;
  if (!isMachine && asked <= maxRate) return undefined;
  const made = isMachine ? capacity : maxRate;
  const cause = isMachine ? "machine" : "maxRate";
  return { cause, asked, made, intervalMs: sharedIntervalMs(demand, made) };
}

function roundedOff(stretch: Slowdown): Slowdown {
  const [asked, made] = [rounded(stretch.asked, 3), rounded(stretch.made, 3)];
  return { ...stretch, asked, made, intervalMs: rounded(stretch.intervalMs, 2) };
}

/** Nodes with long intervals get all that they ask for, and the others share what is left. */
function sharedIntervalMs(demand: Demand, rate: number): number {
  let sharing = sum([...demand.values()]);
  let left = rate / 1000;
  for (const [intervalMs, nodes] of [...demand].sort(([a], [b]) => b - a)) {
    if (nodes === sharing || intervalMs <= sharing / left) break;
    sharing -= nodes;
    left -= nodes / intervalMs;
  }
  return sharing / left;
}

function differ(one: Slowdown, other: Slowdown): boolean {
  const ratios = [one.asked / other.asked, one.made / other.made];
  if (one.address !== other.address) return true;
  return ratios.some((ratio) => ratio > NEWS || ratio < 1 / NEWS);
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function rounded(value: number, digits: number): number {
  return Number(value.toPrecision(digits));
}
