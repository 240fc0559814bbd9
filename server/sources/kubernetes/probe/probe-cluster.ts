import { isDeepStrictEqual } from "node:util";
import type { ClusterVerdict, HealthAnswer } from "@/lib/kinds/cluster/cluster";
import { advanceReadiness, noReadiness, type ReadinessState } from "@/lib/kinds/cluster/readiness";
import { isoTime } from "@/lib/model/fields";
import type { ProbeConfig } from "@/server/config/config";
import type { Observer } from "@/server/probing/observer";
import { noteStartDelay } from "@/server/probing/start-delays";
import type { Reporter } from "@/server/recorder/reporter";
import { every, pause } from "@/server/util/signals";
import type { KubeApi } from "../api";
import { askHealth, toAnswer, type Reply } from "./ask-health";
import { observeHealth } from "./observe-health";

const OVERDUE_CHECK_MS = 500;
/** Enough for the two TLS handshakes of one probe to be over before the next cluster's begin. */
const SPACING_MS = 25;

interface ProbeOptions {
  probe: ProbeConfig;
  /** How many clusters start before it. They take turns, within one interval. */
  place?: number;
  api: KubeApi;
  observer: Pick<Observer, "isOwnTrouble" | "isWaking" | "lostMs" | "gapCount">;
  /** While this holds, a failure to connect says nothing of the cluster's health. */
  mayBeFirewalled?: () => boolean;
  signal: AbortSignal;
}

export interface ProbeListener {
  configured(server: string | undefined): void;
  observed(verdict: ClusterVerdict, last: ClusterVerdict | undefined): void;
  stale(observedAt: string | null): void;
  /** Each result, new or not. */
  sighted(latencyMs: number | undefined): void;
}

interface Reported extends Pick<ProbeOptions, "probe"> {
  name: string;
  apiServers?: number;
  reporter: Reporter;
}

/** Probes one cluster until the signal aborts. */
export function probeCluster(options: ProbeOptions & Reported): Promise<void> {
  return probeHealth(options, clusterListener(options));
}

export function clusterListener({
  name: cluster,
  probe,
  apiServers,
  reporter,
}: Reported): ProbeListener {
  const spec = {
    intervalMs: probe.interval,
    failureThresholdMs: probe.failureThreshold,
    successThresholdMs: probe.successThreshold,
    apiServers,
  };
  return {
    configured: (server) => reporter.emit({ type: "cluster.configured", cluster, server, ...spec }),
    observed(verdict, last) {
      const previous = last && { observed: last.observed, ready: last.ready };
      reporter.emit({ type: "cluster.observed", cluster, ...verdict, previous });
    },
    stale: (observedAt) => reporter.emit({ type: "cluster.stale", cluster, observedAt }),
    sighted: (latencyMs) => reporter.sighted({ of: "cluster", name: cluster, latencyMs }),
  };
}

/** Probes one address, a cluster's or a single API server's, until the signal aborts. */
export async function probeHealth(options: ProbeOptions, listener: ProbeListener): Promise<void> {
  const { probe, place = 0, api, observer, mayBeFirewalled, signal } = options;
  const report = new News(probe, listener);
  const ask = (path: string) => askHealth(path, { api, observer, signal, timeout: probe.timeout });
  const livezProbe = new LivezProbe(ask);
  /** A clock that stands still while this process is stalled or asleep. */
  const observedNow = () => performance.now() - observer.lostMs();
  let state = noReadiness;
  /** When the last result came, unless one has been discarded since. */
  let lastResult: number | undefined;

  async function probeOnce(): Promise<void> {
    const gapsBefore = observer.gapCount();
    const waking = observer.isWaking();
    livezProbe.start();
    const observation = await observeHealth(ask);
    const livez = await livezProbe.answer();
    if (signal.aborted) return;
    report.serverIs(api.server);
    // After a long stall even an answer is out of date. Short ones must not add up: an API server
    // takes seconds to say that its etcd is gone, and a busy machine would void every such answer.
    const stalled = observer.gapCount() > gapsBefore;
    if (!observation || stalled || (waking && observation.observed === "unreachable")) {
      lastResult = undefined;
      return;
    }
    const { implies, latencyMs, ...seen } = observation;
    const at = Date.now();
    const now = observedNow();
    const observedMs = Math.max(0, now - (lastResult ?? now));
    lastResult = now;
    state =
      seen.observed === "unreachable" && mayBeFirewalled?.()
        ? noReadiness
        : advanceReadiness(state, { implies, at, observedMs }, probe);
    report.observed(
      { ...seen, livez, ready: state.ready, pending: pendingOf(state, at) },
      latencyMs,
    );
  }

  report.configured(api.server);
  every(OVERDUE_CHECK_MS, signal, () => report.checkOverdue());
  const delayMs = (place * SPACING_MS) % probe.interval;
  let dueAt = performance.now() + delayMs;
  if (delayMs > 0) await pause(delayMs, signal);
  while (!signal.aborted) {
    const startedAt = performance.now();
    noteStartDelay("cluster", startedAt - dueAt);
    await probeOnce();
    const now = performance.now();
    dueAt = Math.max(startedAt + probe.interval, now);
    await pause(dueAt - now, signal);
  }
}

function pendingOf({ pending }: ReadinessState, at: number): ClusterVerdict["pending"] {
  if (!pending) return undefined;
  const { to, since, remainingMs } = pending;
  return { to, since: isoTime(since), flipsAt: isoTime(at + remainingMs) };
}

/** `/livez` is asked together with `/readyz`, and its answer is normally this close behind. */
const GRACE_MS = 250;
const AWAITED: HealthAnswer = { path: "/livez", failedChecks: [], error: "no answer yet" };

/** Asks `/livez` beside `/readyz`, without letting a slow one hold up the verdict. */
class LivezProbe {
  private asking: Promise<void> | undefined;
  private latest = AWAITED;
  /** Whether `latest` came too late for its own round. */
  private late = false;

  constructor(private readonly ask: (path: string) => Promise<Reply>) {}

  start(): void {
    this.asking ??= this.ask("/livez").then((reply) => {
      this.latest = toAnswer(reply);
      this.asking = undefined;
    });
  }

  /** A `/livez` that is always slow shows its latest answer. One that just turned slow has none. */
  async answer(): Promise<HealthAnswer> {
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([this.asking, new Promise((end) => (timer = setTimeout(end, GRACE_MS)))]);
    clearTimeout(timer);
    if (this.asking && !this.late) this.latest = AWAITED;
    this.late = this.asking !== undefined;
    return this.latest;
  }
}

/** For the wait on `/livez`, and for late timers. */
const OVERDUE_SLACK_MS = 1000;
/** A pending flip moves with every millisecond lost, and so small a move is not news. */
const FLIP_TOLERANCE_MS = 1000;

/** Tells a listener only what is new. */
class News {
  private server: string | undefined;
  private verdict: ClusterVerdict | undefined;
  private readonly startedAt = Date.now();
  private observedAt: number | undefined;
  private stale = false;

  constructor(
    private readonly probe: ProbeConfig,
    private readonly listener: ProbeListener,
  ) {}

  configured(server: string | undefined): void {
    this.server = server;
    // A new address makes the verdict stale, so the next one is news even if it is the same.
    if (this.verdict) this.stale = true;
    this.listener.configured(server);
  }

  serverIs(server: string | undefined): void {
    if (server !== this.server) this.configured(server);
  }

  observed(verdict: ClusterVerdict, latencyMs: number | undefined): void {
    this.checkOverdue();
    const last = this.verdict;
    if (this.stale || !last || differ(last, verdict)) {
      this.listener.observed(verdict, last);
      this.verdict = verdict;
    }
    this.stale = false;
    this.observedAt = Date.now();
    this.listener.sighted(latencyMs);
  }

  /** By the wall clock, which unlike a timer keeps running while the machine sleeps. */
  checkOverdue(): void {
    const { observedAt, probe } = this;
    // A result may take two requests.
    const limit = probe.interval + 2 * probe.timeout + OVERDUE_SLACK_MS;
    if (this.stale || Date.now() - (observedAt ?? this.startedAt) <= limit) return;
    this.stale = true;
    this.listener.stale(observedAt === undefined ? null : isoTime(observedAt));
  }
}

function differ(one: ClusterVerdict, other: ClusterVerdict): boolean {
  const flipsAt = ({ pending }: ClusterVerdict) => (pending ? Date.parse(pending.flipsAt) : 0);
  const rest = (verdict: ClusterVerdict) => ({ ...verdict, pending: verdict.pending?.since });
  const moved = Math.abs(flipsAt(one) - flipsAt(other)) > FLIP_TOLERANCE_MS;
  return moved || !isDeepStrictEqual(rest(one), rest(other));
}
