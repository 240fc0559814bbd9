import type { X509Certificate } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import {
  advance,
  initialHealth,
  intervalMs,
  type Health,
  type Outcome,
} from "@/lib/kinds/node/checker";
import {
  noCounts,
  nodeKey,
  NOT_PROBED,
  type CheckSpec,
  type NodeStatus,
  type UpstreamNode,
} from "@/lib/kinds/node/node";
import { isoTime } from "@/lib/model/fields";
import type { Reporter } from "../recorder/reporter";
import type { Clocks } from "../util/clock";
import { failure, judge, TIMEOUTS_PER_PROBE, type Probe, type ProbeResult } from "./dialer";
import type { ConcurrencyLimit, RateLimit } from "./limits";
import type { LoadMeter } from "./load-meter";
import type { Observer } from "./observer";
import type { ProbeTarget } from "./plan-upstream";
import type { Resolver } from "./resolver";
import { Task, type Scheduler } from "./scheduler";
import { noteStartDelay } from "./start-delays";

/** How late a result may be before the node is stale. */
const GRACE_MS = 2000;
/** How soon a discarded probe is made again, where the interval is longer. */
const RETRY_MS = 1000;
/** A failure is void when this process lost more than this share of the timeout meanwhile. */
const LOST_SHARE = 0.1;
/** About as many plain probes as cost the CPU of one TLS handshake. */
const TLS_WEIGHT = 10;

/** What all checkers share. */
export interface Services {
  reporter: Reporter;
  observer: Observer;
  clocks: Clocks;
  scheduler: Scheduler;
  resolver: Resolver;
  rateLimit: RateLimit;
  meter: LoadMeter;
  probe: Probe;
  /** Hears of the certificate in each handshake, with the node's key. */
  onCertificate?: (node: string, certificate: X509Certificate) => void;
  isDenied(ip: string): boolean;
  /** When a node with new settings should be probed first. */
  firstProbeAt(intervalMs: number): number;
}

export interface Settings {
  check: CheckSpec;
  target: ProbeTarget;
}

interface Attempt {
  result: ProbeResult;
  /** Time lost to stalls and sleep while the socket was open. */
  lostMs: number;
  latencyMs?: number;
  /** Absent when nothing was dialled. */
  elapsedMs?: number;
}

/** An unbroken run of failed probes. The counters cannot tell of it: they stop at `unhealthy`. */
interface Failing {
  since: number;
  /** The latest one's kind, and how long it took. */
  kind: Exclude<Outcome, "success" | "ignored">;
  elapsedMs: number;
}

/** Probes one node of one upstream, one probe at a time, and reports what changes. */
export class NodeChecker {
  private health: Health = initialHealth;
  private last: { reason: string; at: number } | undefined;
  private failing: Failing | undefined;
  private stale = false;
  /** Set while the node's address may not be dialled, to the reason. */
  private denial: string | undefined;
  /** The deadline has been put off for a wait under the rate cap, which happens once a result. */
  private excused = false;
  /** Aborted when the settings change or the node goes, which drops the result in flight. */
  private current = new AbortController();
  /** A time on the node's beat. */
  private phase = 0;
  private readonly due = new Task(() => void this.check());
  private readonly overdue = new Task(() => this.goStale());
  private readonly key: string;

  constructor(
    private readonly node: { upstream: string; address: string },
    private settings: Settings,
    private readonly concurrency: ConcurrencyLimit,
    private readonly services: Services,
    remembered?: UpstreamNode,
  ) {
    this.key = nodeKey(node);
    if (remembered) this.recall(remembered);
    this.probeAt(services.firstProbeAt(this.intervalMs));
    services.scheduler.set(this.overdue, this.deadlineFor(this.due.at));
  }

  get status(): NodeStatus {
    if (this.denial !== undefined) return "unchecked";
    return this.last ? this.health.status : "unknown";
  }

  /** The node's health and the time of the result behind it, while that is fresh. */
  get result(): (Health & { at: number; failing?: Failing }) | undefined {
    const { health, last, failing } = this;
    return last && !this.stale ? { ...health, at: last.at, failing } : undefined;
  }

  /** The interval that it asks for, unless it may not be probed. */
  get askedMs(): number | undefined {
    return this.denial === undefined ? this.intervalMs : undefined;
  }

  /** Health is always kept. New settings are tried promptly, and equal ones change nothing. */
  configure(settings: Settings): void {
    if (isDeepStrictEqual(settings, this.settings)) return;
    this.settings = settings;
    this.restart();
  }

  /** Starts over under the prober's new limits. */
  reconsider(): void {
    this.excused = false;
    this.restart();
  }

  stop(): void {
    this.current.abort();
    this.services.scheduler.cancel(this.due);
    this.services.scheduler.cancel(this.overdue);
  }

  private restart(): void {
    this.current.abort();
    this.current = new AbortController();
    this.probeAt(this.services.firstProbeAt(this.intervalMs));
    if (!this.excused) this.staleBy(this.deadlineFor(this.due.at));
  }

  /** What an earlier run knew is stale until there is a result. */
  private recall({ status, counters, reason, observedAt, since }: UpstreamNode): void {
    if (status === "unchecked") return;
    this.stale = true;
    if (status === "unknown") return;
    this.health = { status, counters };
    this.last = { reason, at: Date.parse(observedAt ?? since) };
  }

  private get intervalMs(): number {
    return intervalMs(this.health, this.settings.check);
  }

  /** A beat that the last probe has overrun is due now, so a slow node gets ahead of no other. */
  private probeAt(beat: number): void {
    const { scheduler } = this.services;
    this.phase = beat;
    this.due.weight = this.settings.target.tls ? TLS_WEIGHT : 1;
    scheduler.set(this.due, Math.max(beat, scheduler.now()));
  }

  /**
   * The longest wait for room, and then the longest probe. A backlog in the scheduler holds this
   * deadline up as long as it does the probe, so an interval that stretches makes no node stale.
   */
  private deadlineFor(at: number): number {
    const probeMs = this.settings.check.timeoutMs * TIMEOUTS_PER_PROBE;
    return at + this.intervalMs / 2 + probeMs + GRACE_MS;
  }

  /** Only a result moves the deadline later. */
  private staleBy(at: number): void {
    if (!this.stale && at < this.overdue.at) this.services.scheduler.set(this.overdue, at);
  }

  private async check(): Promise<void> {
    const { scheduler, meter } = this.services;
    const { signal } = this.current;
    // Beats that were missed are skipped, and the node keeps its phase so that load stays spread.
    const now = scheduler.now();
    const beat = now - ((now - this.phase) % this.intervalMs);
    const lateMs = now - this.due.at;
    if (this.denial === undefined) meter.count(lateMs, this.intervalMs);

    const attempt = await this.attempt(lateMs, signal);
    if (!attempt || signal.aborted) return;

    if ("denied" in attempt) {
      this.deny(attempt.denied);
      // A name may move to an address that is allowed.
      this.probeAt(beat + this.intervalMs);
      scheduler.cancel(this.overdue);
      return;
    }
    if (this.isVoid(attempt)) {
      this.probeAt(scheduler.now() + Math.min(this.intervalMs, RETRY_MS));
      this.staleBy(scheduler.now() + GRACE_MS);
      return;
    }
    this.record(attempt);
    this.probeAt(beat + this.intervalMs);
    scheduler.set(this.overdue, this.deadlineFor(this.due.at));
  }

  private async attempt(
    lateMs: number,
    signal: AbortSignal,
  ): Promise<Attempt | { denied: string } | undefined> {
    const { resolver, scheduler } = this.services;
    const { target } = this.settings;
    try {
      const ip = await resolver.resolve(target.host);
      if (this.services.isDenied(ip)) return { denied: ip };
      if (!(await this.takeTurn(signal))) return undefined;
      // A backlog that has held the probe up will hold this deadline up too.
      const deadline = scheduler.now() - lateMs + this.intervalMs / 2;
      return await this.concurrency.pass({ deadline, weight: this.due.weight }, signal, () =>
        this.dial(target, ip, signal),
      );
    } catch (error) {
      return { result: failure(error), lostMs: 0 };
    }
  }

  /** A wait that the rate cap asks for does not make a result late. False after an abort. */
  private async takeTurn(signal: AbortSignal): Promise<boolean> {
    const { rateLimit, scheduler } = this.services;
    if (signal.aborted) return false;
    const now = scheduler.now();
    const waitMs = rateLimit.longestWaitMs;
    if (waitMs > 0 && !this.excused && now < this.overdue.at && this.denial === undefined) {
      this.excused = true;
      scheduler.set(this.overdue, Math.max(this.overdue.at, this.deadlineFor(now + waitMs)));
    }
    return rateLimit.turn(signal);
  }

  private async dial(target: ProbeTarget, ip: string, signal: AbortSignal): Promise<Attempt> {
    const { observer, clocks, scheduler, probe } = this.services;
    noteStartDelay("node", scheduler.now() - this.due.at);
    const lostBefore = observer.lostMs();
    const started = clocks.monotonic();
    const result = await probe(
      target,
      ip,
      signal,
      target.tls && ((certificate) => this.services.onCertificate?.(this.key, certificate)),
    );
    const elapsedMs = clocks.monotonic() - started;
    const lostMs = observer.lostMs() - lostBefore;
    const answered = result.kind !== "tcp" && result.kind !== "timeout";
    const latencyMs = answered && lostMs === 0 ? elapsedMs : undefined;
    return { result, lostMs, latencyMs, elapsedMs };
  }

  /** Whether the result tells of our own trouble, and not of the node. */
  private isVoid({ result, lostMs }: Attempt): boolean {
    const { observer } = this.services;
    const { check } = this.settings;
    // Our trouble cannot forge a success, but it can make one old.
    if (judge(result, check).outcome === "success") return lostMs > check.timeoutMs;
    if ("error" in result && observer.isOwnTrouble(result.error)) return true;
    return lostMs > check.timeoutMs * LOST_SHARE || observer.isWaking();
  }

  private record({ result, latencyMs, elapsedMs = 0 }: Attempt): void {
    const { reporter, clocks } = this.services;
    const { check } = this.settings;
    const { outcome, reason } = judge(result, check);
    const from = this.status;
    const health = advance(this.health, outcome, check.thresholds);
    // The reason tells a warning apart, so it stands for both.
    const changed = this.stale || health !== this.health || reason !== this.last?.reason;
    this.health = health;
    this.last = { reason, at: clocks.wall() };
    const since = this.failing?.since ?? this.last.at;
    const isFailure = outcome !== "success" && outcome !== "ignored";
    this.failing = isFailure ? { since, kind: outcome, elapsedMs } : undefined;
    this.stale = this.excused = false;
    this.denial = undefined;

    if (changed) {
      const { status: to, counters } = health;
      const unreached = isFailure ? "unreached" in result && result.unreached : undefined;
      const fields = { ...this.node, counters, reason, warning: outcome === "ignored", unreached };
      if (from === to) reporter.emit({ type: "node.observed", ...fields });
      else reporter.emit({ type: "node.status", ...fields, from, to });
    }
    reporter.sighted({ of: "node", key: this.key, latencyMs });
  }

  private deny(ip: string): void {
    const reason = `${NOT_PROBED}: ${ip} is in probes.deny`;
    if (reason === this.denial) return;
    const from = this.status;
    this.denial = reason;
    this.health = initialHealth;
    this.last = this.failing = undefined;
    this.stale = false;
    const fields = { ...this.node, counters: noCounts, reason, warning: false };
    const { reporter } = this.services;
    if (from === "unchecked") reporter.emit({ type: "node.observed", ...fields });
    else reporter.emit({ type: "node.status", ...fields, from, to: "unchecked" });
  }

  private goStale(): void {
    if (this.stale || this.denial !== undefined) return;
    this.stale = true;
    this.failing = undefined;
    const observedAt = this.last ? isoTime(this.last.at) : null;
    this.services.reporter.emit({ type: "node.stale", ...this.node, observedAt });
  }
}
