import { closeSync, openSync } from "node:fs";
import { isIPv4 } from "node:net";
import { devNull } from "node:os";
import type { Gap } from "@/lib/kinds/run/run";
import { systemClocks } from "../util/clock";

const TICK_MS = 100;
/** A timer that is later than this was held up; less is ordinary jitter. */
const JITTER_MS = 50;
/** A shorter stall still extends the timeouts that it overlaps, but is not worth an event. */
const GAP_MS = 1000;
/** A shortage is over when nothing has run into it for this long. */
const SHORTAGE_QUIET_MS = 3000;
/** A shortage that goes on is recorded again whenever its length has doubled, and at least this often. */
const SHORTAGE_UPDATE_MS = 30_000;
/** More than getaddrinfo holds open at once. */
const SPARE_DESCRIPTORS = 4;
/** Where the monotonic clock runs on through sleep, as on macOS, sleep looks like a long stall. */
const SLEEP_LIKE_STALL_MS = 30_000;
/** How long a machine's network may take to return after sleep. */
const WAKING_MS = 5000;

const SHORTAGES = new Map([
  ["EMFILE", "this process has no file descriptors left"],
  ["ENFILE", "this machine has no file descriptors left"],
  ["ENOBUFS", "this machine has no socket buffers left"],
  ["ENOMEM", "this machine has no memory left"],
]);

/**
 * Watches Watchglass itself. A probe that fails while this process is stalled, asleep or out of
 * descriptors says nothing about its target, so probes ask here before they count a failure.
 */
export class Observer {
  private wall: number;
  private monotonic: number;
  private lost = 0;
  private longStalls = 0;
  private lastGap: Gap | undefined;
  private wokeAt = -Infinity;
  private shortage: { from: number; to: number; detail: string; recordedTo?: number } | undefined;

  constructor(
    private readonly reporter: { emit(event: Gap & { type: "observation.gap" }): void },
    signal: AbortSignal,
    private readonly clocks = systemClocks,
  ) {
    this.wall = clocks.wall();
    this.monotonic = clocks.monotonic();
    if (signal.aborted) return;
    const timer = setInterval(() => this.tick(), TICK_MS);
    signal.addEventListener("abort", () => {
      clearInterval(timer);
      this.endShortage();
    });
  }

  /** All time lost to stalls and sleep so far. Read it before and after a probe, and subtract. */
  lostMs(): number {
    // After a stall, a probe's overdue timeout may fire before our own timer does.
    this.tick();
    return this.lost;
  }

  /** How many stalls and sleeps so far were long enough to be gaps. */
  gapCount(): number {
    this.tick();
    return this.longStalls;
  }

  /** Whether the machine has only just woken, so that its network may not be back. */
  isWaking(): boolean {
    this.tick();
    return this.monotonic - this.wokeAt < WAKING_MS;
  }

  /** Whether an error is this machine's shortage and not the target's fault. If so, it is a gap. */
  isOwnTrouble(error: unknown): boolean {
    const detail = shortageOf(error) ?? shortageOf(isLookup(error) && descriptorShortage());
    if (detail === undefined) return false;
    const now = this.clocks.wall();
    this.shortage = { from: now, ...this.shortage, to: now, detail };
    const { from, recordedTo = from } = this.shortage;
    const updateMs = Math.min(Math.max(recordedTo - from, GAP_MS), SHORTAGE_UPDATE_MS);
    if (now - recordedTo >= updateMs) this.recordShortage();
    return true;
  }

  /** Throws the shortage, if there is one. A look-up begun in a shortage may fail only after it. */
  requireDescriptors(): void {
    const shortage = descriptorShortage();
    if (shortage) throw shortage;
  }

  /** Records another thread's gap, unless it is one that the whole process had, and so is recorded. */
  adopt(gap: Gap): void {
    this.tick();
    const { cause, from = "", to = "" } = this.lastGap ?? {};
    if (gap.cause === cause && gap.from <= to && from <= gap.to) return;
    this.reporter.emit({ type: "observation.gap", ...gap });
  }

  private tick(): void {
    const from = this.wall;
    const wall = this.clocks.wall();
    const monotonic = this.clocks.monotonic();
    const stalled = monotonic - this.monotonic - TICK_MS;
    // The monotonic clock stands still while the machine sleeps, and the wall clock does not.
    const slept = wall - this.wall - (monotonic - this.monotonic);
    this.wall = wall;
    this.monotonic = monotonic;

    if (stalled > JITTER_MS) this.lost += stalled;
    if (slept > JITTER_MS) this.lost += slept;
    if (slept >= GAP_MS || stalled >= SLEEP_LIKE_STALL_MS) this.wokeAt = monotonic;
    if (slept >= GAP_MS || stalled >= GAP_MS) this.longStalls++;
    if (slept >= GAP_MS) this.recordGap("sleep", from, wall);
    else if (stalled >= GAP_MS) this.recordGap("stall", from, wall);

    if (this.shortage && wall - this.shortage.to > SHORTAGE_QUIET_MS) this.endShortage();
  }

  private endShortage(): void {
    this.recordShortage();
    this.shortage = undefined;
  }

  /** Each record of one shortage has the same `from`, and takes the place of the one before. */
  private recordShortage(): void {
    const { shortage } = this;
    if (!shortage || shortage.recordedTo === shortage.to) return;
    shortage.recordedTo = shortage.to;
    this.recordGap("resources", shortage.from, shortage.to, shortage.detail);
  }

  private recordGap(cause: Gap["cause"], from: number, to: number, detail?: string): void {
    this.lastGap = {
      cause,
      from: new Date(from).toISOString(),
      to: new Date(to).toISOString(),
      detail,
    };
    this.reporter.emit({ type: "observation.gap", ...this.lastGap });
  }
}

function shortageOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  if (isOutOfPorts(error)) return "this machine has no local ports left";
  const own = "code" in error ? SHORTAGES.get(String(error.code)) : undefined;
  const inner: unknown[] = error instanceof AggregateError ? error.errors : [error.cause];
  return own ?? inner.map(shortageOf).find((detail) => detail !== undefined);
}

/** With no descriptors left, a look-up fails as EBUSY or ENOTFOUND and not as EMFILE. */
function isLookup(error: unknown): boolean {
  return error instanceof Error && "syscall" in error && error.syscall === "getaddrinfo";
}

function descriptorShortage(): Error | undefined {
  const opened: number[] = [];
  try {
    while (opened.length < SPARE_DESCRIPTORS) opened.push(openSync(devNull, "r"));
    return undefined;
  } catch (error) {
    return shortageOf(error) === undefined ? undefined : (error as Error);
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}

/** For an IPv6 target, the same code usually means that this machine has no IPv6 at all. */
function isOutOfPorts(error: NodeJS.ErrnoException & { address?: string }): boolean {
  return error.code === "EADDRNOTAVAIL" && isIPv4(error.address ?? "");
}
