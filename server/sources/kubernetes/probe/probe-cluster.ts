import { isoTime, type ClusterVerdict } from "@/lib/model/model";
import { advanceReadiness, noReadiness, type ReadinessState } from "@/lib/kinds/cluster/readiness";
import type { ProbeConfig } from "@/server/config/config";
import type { Observer } from "@/server/probing/observer";
import { noteStartDelay } from "@/server/probing/start-delays";
import type { Reporter } from "@/server/recorder/reporter";
import { every, pause } from "@/server/util/signals";
import type { KubeApi } from "../api";
import { askHealth } from "./ask-health";
import { ClusterReport } from "./cluster-report";
import { LivezProbe } from "./livez-probe";
import { observeHealth } from "./observe-health";

const OVERDUE_CHECK_MS = 500;
/** Enough for the two TLS handshakes of one probe to be over before the next cluster's begin. */
const SPACING_MS = 25;

export interface ProbeClusterOptions {
  name: string;
  probe: ProbeConfig;
  /** How many clusters start before it. They take turns, within one interval. */
  place?: number;
  api: KubeApi;
  reporter: Reporter;
  observer: Pick<Observer, "isOwnTrouble" | "isWaking" | "lostMs" | "gapCount">;
  signal: AbortSignal;
}

/** Probes one cluster until the signal aborts. */
export async function probeCluster(options: ProbeClusterOptions): Promise<void> {
  const { name, probe, place = 0, api, reporter, observer, signal } = options;
  const report = new ClusterReport(name, probe, reporter);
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
    state = advanceReadiness(state, { implies, at, observedMs }, probe);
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
