import { isIP } from "node:net";
import type { Clocks } from "../util/clock";
import type { BatchWriter } from "./batch-writer";
import { failure, type Probe, type ProbeResult } from "./dialer";
import {
  Cancel,
  type AddressCaps,
  type Booking,
  type ConcurrencyLimit,
  type ConcurrencyLimits,
  type RateLimit,
} from "./limits";
import type { LoadMeter } from "./load-meter";
import type { Observer } from "./observer";
import type { Plan, Reply } from "./protocol";
import type { Resolver } from "./resolver";
import { Task, type Scheduler } from "./scheduler";
import { GRACE_MS, patienceMs } from "./timing";
import { TlsSession } from "./tls-session";

/** How soon a discarded probe is made again, where the interval is longer. */
const RETRY_MS = 1000;
/** About as many plain probes as cost the CPU of one TLS handshake. */
const TLS_WEIGHT = 10;

/** What all of a runner's loops share. */
export interface Services {
  out: BatchWriter;
  observer: Observer;
  clocks: Clocks;
  scheduler: Scheduler;
  resolver: Resolver;
  rateLimit: RateLimit;
  addressCaps: AddressCaps;
  concurrency: ConcurrencyLimits;
  meter: LoadMeter;
  probe: Probe;
  /** Why an address may not be dialled. */
  denialOf(ip: string): string | undefined;
  /** When a new plan should be probed first. */
  firstProbeAt(intervalMs: number): number;
}

interface Attempt {
  result: ProbeResult;
  /** Time lost to stalls and sleep while the socket was open. */
  lostMs: number;
  elapsedMs: number;
}

/** Carries out one plan, one probe at a time, and tells each result or that one is overdue. */
export class ProbeLoop {
  private isOverdue = false;
  private isDenied = false;
  private isUnderWay = false;
  /** The deadline has been put off for a wait under a rate cap, which happens once a result. */
  private isExcused = false;
  /** A stall took more than a whole timeout from the last probe. */
  private wasHeldUp = false;
  /** Aborted when the limits change or the plan goes, which drops the result in flight. */
  private current = new Cancel();
  /** A time on its beat. */
  private phase = 0;
  /** The beat of the last result, while the next probe is one interval after that. */
  private lastBeat: number | undefined;
  private booking: Booking | undefined;
  private concurrency: ConcurrencyLimit;
  private readonly hasName: boolean;
  private readonly tls: TlsSession | undefined;
  private readonly due = new Task(() => void this.check());
  private readonly overdue = new Task(() => this.tellOverdue());

  constructor(
    private plan: Plan,
    private readonly services: Services,
  ) {
    const { id, target } = plan;
    this.hasName = isIP(target.host) === 0;
    this.tls = target.tls && new TlsSession((shown) => services.out.certificate(id, shown));
    this.due.weight = target.tls ? TLS_WEIGHT : 1;
    this.concurrency = services.concurrency.join(plan);
    this.probeAt(services.firstProbeAt(plan.intervalMs));
    services.scheduler.set(this.overdue, this.deadlineFor(this.due.at));
  }

  /** The interval that it asks for, unless it may not be probed. */
  get askedMs(): number | undefined {
    return this.isDenied ? undefined : this.plan.intervalMs;
  }

  /** Takes a new interval or group for the same target. A probe that is under way goes on. */
  follow(plan: Plan): void {
    const { concurrency, scheduler } = this.services;
    const before = this.plan;
    this.plan = plan;
    this.concurrency = concurrency.join(plan);
    concurrency.leave(before);
    if (this.isUnderWay) return;
    if (this.lastBeat !== undefined && plan.intervalMs !== before.intervalMs) {
      this.probeAt(this.lastBeat + plan.intervalMs);
      scheduler.set(this.overdue, this.deadlineFor(this.due.at));
    }
    const soon = plan.soon ? this.services.firstProbeAt(plan.intervalMs) : Infinity;
    if (soon < this.due.at) this.startOver(soon);
  }

  /** Starts over under new limits. */
  reconsider(): void {
    this.current.abort();
    this.current = new Cancel();
    this.isExcused = this.isUnderWay = false;
    this.startOver(this.services.firstProbeAt(this.plan.intervalMs));
  }

  stop(): void {
    this.current.abort();
    this.services.scheduler.cancel(this.due);
    this.services.scheduler.cancel(this.overdue);
    this.services.concurrency.leave(this.plan);
    this.unbook();
  }

  private startOver(at: number): void {
    this.lastBeat = undefined;
    this.probeAt(at);
    this.overdueBy(this.deadlineFor(this.due.at));
  }

  /** A beat that the last probe has overrun is due now, so a slow node gets ahead of no other. */
  private probeAt(beat: number): void {
    const { scheduler } = this.services;
    this.phase = beat;
    scheduler.set(this.due, Math.max(beat, scheduler.now()));
  }

  /**
   * A backlog in the scheduler holds this deadline up as long as it does the probe, so an interval
   * that stretches makes no node stale.
   */
  private deadlineFor(at: number): number {
    return at + patienceMs(this.plan.intervalMs, this.plan.target.timeoutMs);
  }

  /** Only a result moves the deadline later. */
  private overdueBy(at: number): void {
    if (!this.isOverdue && at < this.overdue.at) this.services.scheduler.set(this.overdue, at);
  }

  private async check(): Promise<void> {
    const { scheduler, meter, out } = this.services;
    const { current } = this;
    // Beats that were missed are skipped, and it keeps its phase so that load stays spread.
    const now = scheduler.now();
    const beat = now - ((now - this.phase) % this.plan.intervalMs);
    const lateMs = now - this.due.at;
    if (!this.isDenied) meter.count(lateMs, this.plan.intervalMs);

    this.isUnderWay = true;
    this.lastBeat = undefined;
    const attempt = await this.attempt(lateMs, current);
    if (!attempt || current.aborted) return;
    this.isUnderWay = false;

    const { id, intervalMs } = this.plan;
    if ("denial" in attempt) {
      this.isDenied = true;
      this.unbook();
      out.result(id, { kind: "denied", reason: attempt.denial });
      // A name may move to an address that is allowed.
      this.probeAt(beat + intervalMs);
      scheduler.cancel(this.overdue);
    } else if (this.isVoid(attempt)) {
      this.probeAt(scheduler.now() + Math.min(intervalMs, RETRY_MS));
      this.overdueBy(scheduler.now() + GRACE_MS);
    } else {
      const { result, elapsedMs, lostMs } = attempt;
      this.isOverdue = this.isExcused = this.isDenied = false;
      this.lastBeat = beat;
      this.probeAt(beat + intervalMs);
      scheduler.set(this.overdue, this.deadlineFor(this.due.at));
      out.result(id, replyOf(result), elapsedMs, isAnswer(result) && lostMs === 0);
    }
  }

  /** Most probes wait for nothing, so each wait is begun only where it is needed. */
  private async attempt(
    lateMs: number,
    cancel: Cancel,
  ): Promise<Attempt | { denial: string } | undefined> {
    const { resolver, scheduler, rateLimit, observer, clocks, probe, out } = this.services;
    const { target } = this.plan;
    const isCancelled = () => cancel.aborted;
    let entered: ConcurrencyLimit | undefined;
    try {
      const ip = this.hasName ? await resolver.resolve(target.host) : target.host;
      if (isCancelled()) return undefined;
      const denial = this.services.denialOf(ip);
      if (denial !== undefined) return { denial };

      const addressLimit = this.book(ip);
      this.excuse(rateLimit.longestWaitMs + (addressLimit?.longestWaitMs ?? 0));
      if (addressLimit) await addressLimit.turn(cancel);
      if (rateLimit.isSet) await rateLimit.turn(cancel);
      if (isCancelled()) return undefined;

      entered = this.concurrency;
      if (!entered.enter()) {
        // A backlog that has held the probe up will hold this deadline up too.
        const deadline = scheduler.now() - lateMs + this.plan.intervalMs / 2;
        await entered.wait({ deadline, weight: this.due.weight }, cancel);
        if (isCancelled()) return undefined;
      }

      out.delay(scheduler.now() - this.due.at);
      const lostBefore = observer.lostMs();
      const started = clocks.monotonic();
      const result = await probe(target, ip, cancel, this.tls);
      const elapsedMs = clocks.monotonic() - started;
      return { result, elapsedMs, lostMs: observer.lostMs() - lostBefore };
    } catch (error) {
      return { result: failure(error), elapsedMs: 0, lostMs: 0 };
    } finally {
      entered?.leave();
    }
  }

  /** Counts its rate against the address, and gives the limit that this has come to need. */
  private book(ip: string): RateLimit | undefined {
    const { addressCaps } = this.services;
    const { intervalMs, target } = this.plan;
    if (this.booking?.ip !== ip || this.booking.intervalMs !== intervalMs) {
      const booking = addressCaps.book(ip, target.port, intervalMs);
      if (this.booking?.ip !== ip) this.tls?.forget();
      this.unbook();
      this.booking = booking;
    }
    return addressCaps.limitOf(this.booking);
  }

  private unbook(): void {
    if (this.booking) this.services.addressCaps.release(this.booking);
    this.booking = undefined;
  }

  /** A wait that a rate cap asks for does not make a result late. */
  private excuse(waitMs: number): void {
    if (waitMs === 0 || this.isExcused || this.isDenied) return;
    const { scheduler } = this.services;
    const now = scheduler.now();
    if (now >= this.overdue.at) return;
    this.isExcused = true;
    scheduler.set(this.overdue, Math.max(this.overdue.at, this.deadlineFor(now + waitMs)));
  }

  /**
   * Whether the result tells of our own trouble, and not of the node. Lost time has extended the
   * timeout, so it voids only the first of a run of probes: stalls may never end.
   */
  private isVoid({ result, lostMs }: Attempt): boolean {
    const { observer } = this.services;
    const { wasHeldUp } = this;
    this.wasHeldUp = lostMs > this.plan.target.timeoutMs;
    if (this.wasHeldUp && !wasHeldUp) return true;
    if (isAnswer(result)) return false;
    return ("error" in result && observer.isOwnTrouble(result.error)) || observer.isWaking();
  }

  private tellOverdue(): void {
    if (this.isOverdue || this.isDenied) return;
    this.isOverdue = true;
    this.services.out.result(this.plan.id, { kind: "overdue" });
  }
}

function isAnswer({ kind }: ProbeResult): boolean {
  return kind !== "tcp" && kind !== "timeout";
}

/** The error stays here: it may hold text that the peer chose. */
function replyOf(result: ProbeResult): Reply {
  if (!("reason" in result)) return result;
  const { kind, reason, unreached } = result;
  return { kind, reason, unreached };
}
