import { isDeepStrictEqual } from "node:util";
import { isoTime, type ClusterVerdict } from "@/lib/model/model";
import type { ProbeConfig } from "@/server/config/config";
import type { Reporter } from "@/server/recorder/reporter";

/** For the wait on `/livez`, and for late timers. */
const OVERDUE_SLACK_MS = 1000;
/** A pending flip moves with every millisecond lost, and so small a move is not news. */
const FLIP_TOLERANCE_MS = 1000;

/** Tells the recorder about one cluster, and only what is new. */
export class ClusterReport {
  private server: string | undefined;
  private verdict: ClusterVerdict | undefined;
  private readonly startedAt = Date.now();
  private observedAt: number | undefined;
  private stale = false;

  constructor(
    private readonly name: string,
    private readonly probe: ProbeConfig,
    private readonly reporter: Reporter,
  ) {}

  configured(server: string | undefined): void {
    this.server = server;
    // A new address makes the verdict stale, so the next one is news even if it is the same.
    if (this.verdict) this.stale = true;
    this.reporter.emit({
      type: "cluster.configured",
      cluster: this.name,
      server,
      intervalMs: this.probe.interval,
      failureThresholdMs: this.probe.failureThreshold,
      successThresholdMs: this.probe.successThreshold,
    });
  }

  serverIs(server: string | undefined): void {
    if (server !== this.server) this.configured(server);
  }

  observed(verdict: ClusterVerdict, latencyMs: number | undefined): void {
    this.checkOverdue();
    const last = this.verdict;
    if (this.stale || !last || differ(last, verdict)) {
      const previous = last && { observed: last.observed, ready: last.ready };
      this.reporter.emit({ type: "cluster.observed", cluster: this.name, ...verdict, previous });
      this.verdict = verdict;
    }
    this.stale = false;
    this.observedAt = Date.now();
    this.reporter.sighted({ of: "cluster", name: this.name, latencyMs });
  }

  /** By the wall clock, which unlike a timer keeps running while the machine sleeps. */
  checkOverdue(): void {
    const { observedAt, probe } = this;
    // A result may take two requests.
    const limit = probe.interval + 2 * probe.timeout + OVERDUE_SLACK_MS;
    if (this.stale || Date.now() - (observedAt ?? this.startedAt) <= limit) return;
    this.stale = true;
    this.reporter.emit({
      type: "cluster.stale",
      cluster: this.name,
      observedAt: observedAt === undefined ? null : isoTime(observedAt),
    });
  }
}

function differ(one: ClusterVerdict, other: ClusterVerdict): boolean {
  const flipsAt = ({ pending }: ClusterVerdict) => (pending ? Date.parse(pending.flipsAt) : 0);
  const rest = (verdict: ClusterVerdict) => ({ ...verdict, pending: verdict.pending?.since });
  const moved = Math.abs(flipsAt(one) - flipsAt(other)) > FLIP_TOLERANCE_MS;
  return moved || !isDeepStrictEqual(rest(one), rest(other));
}
