import { isDeepStrictEqual } from "node:util";
import {
  advance,
  initialHealth,
  intervalMs,
  outcomeOfStatus,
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
import { withFields } from "@/lib/util/with-fields";
import type { Reporter } from "../recorder/reporter";
import type { Clocks } from "../util/clock";
import type { Pool } from "./pool";
import type { ProbeTarget, Reply, ShownCertificate } from "./protocol";
import type { SharedProbe, Subscriber, Timing } from "./shared-probe";
import { patienceMs } from "./timing";

/** A result that was on its way for longer than this is not taken as seen just now. */
const OLD_MS = 250;

/** What all checkers share. */
export interface Services {
  reporter: Reporter;
  clocks: Clocks;
  /** Where a site's probes are made, or without one, the server's own. */
  poolOf(site: string | undefined): Pool;
  /** Hears of the certificate in each full handshake, with the node's key. */
  onCertificate?: (node: string, certificate: ShownCertificate) => void;
}

export interface Settings {
  check: CheckSpec;
  target: ProbeTarget;
  site: string | undefined;
  group: Subscriber["group"];
}

/** An unbroken run of failed probes. The counters cannot tell of it: they stop at `unhealthy`. */
interface Failing {
  since: number;
  /** The latest one's kind, and how long it took. */
  kind: Exclude<Outcome, "success" | "ignored">;
  elapsedMs: number;
}

/** Counts the results of one node of one upstream, wherever they are got, and reports what changes. */
export class NodeChecker implements Subscriber {
  private health: Health = initialHealth;
  /** The last result's, if there is one. */
  private reason: string | undefined;
  private observedAt = NaN;
  /** When that came by the monotonic clock, or else when the checker began. */
  private tick: number;
  private failing: Failing | undefined;
  private stale = false;
  /** Its settings have had no result yet. */
  private isUntried = true;
  /** Set while the node's address may not be dialled, to the reason. */
  private denial: string | undefined;
  private probe: SharedProbe;
  private readonly key: string;

  constructor(
    private readonly node: { upstream: string; address: string },
    private settings: Settings,
    private readonly services: Services,
    remembered?: UpstreamNode,
  ) {
    this.key = nodeKey(node);
    this.tick = services.clocks.monotonic();
    if (remembered) this.recall(remembered);
    this.probe = services.poolOf(settings.site).subscribe(this, settings.target);
  }

  get status(): NodeStatus {
    if (this.denial !== undefined) return "unchecked";
    return this.reason === undefined ? "unknown" : this.health.status;
  }

  /** The node's health and the time of the result behind it, while that is fresh. */
  get result(): (Health & { at: number; failing?: Failing }) | undefined {
    const { health, observedAt: at, failing } = this;
    return this.reason !== undefined && !this.stale ? { ...health, at, failing } : undefined;
  }

  get intervalMs(): number {
    return intervalMs(this.health, this.settings.check);
  }

  get group(): Subscriber["group"] {
    return this.settings.group;
  }

  /** Health is always kept. New settings are tried promptly, and equal ones change nothing. */
  configure(settings: Settings): void {
    if (isDeepStrictEqual(settings, this.settings)) return;
    // A new probe has a new deadline, so edits without end could put it off for ever.
    this.expireIfOld();
    this.stop();
    this.settings = settings;
    this.isUntried = true;
    this.probe = this.services.poolOf(settings.site).subscribe(this, settings.target);
  }

  stop(): void {
    this.services.poolOf(this.settings.site).unsubscribe(this, this.probe);
  }

  isDue(tick: number, slackMs: number): boolean {
    if (this.isUntried || this.stale || this.denial !== undefined) return true;
    return tick - this.tick >= this.intervalMs - slackMs;
  }

  record(reply: Reply, { at, tick, ageMs, elapsedMs, isLatency }: Timing): void {
    const { reporter } = this.services;
    const { check } = this.settings;
    const { outcome, reason } = judge(reply, check);
    const from = this.status;
    const health = advance(this.health, outcome, check.thresholds);
    // The reason tells a warning apart, so it stands for both.
    const changed = this.stale || health !== this.health || reason !== this.reason;
    this.health = health;
    this.observedAt = at;
    this.tick = tick;
    const since = this.failing?.since ?? at;
    const isFailure = outcome !== "success" && outcome !== "ignored";
    this.failing = isFailure ? { since, kind: outcome, elapsedMs } : undefined;
    this.stale = this.isUntried = false;
    this.denial = undefined;

    if (changed) {
      this.reason = reason;
      const { status: to, counters } = health;
      const unreached = isFailure ? "unreached" in reply && reply.unreached === true : undefined;
      const warning = outcome === "ignored";
      const fields = withFields(this.node, { counters, reason, warning, unreached });
      if (from === to) reporter.emit({ type: "node.observed", ...fields });
      else reporter.emit({ type: "node.status", ...fields, from, to });
    }
    reporter.sighted({
      of: "node",
      key: this.key,
      latencyMs: isLatency ? elapsedMs : undefined,
      ageMs: ageMs > OLD_MS ? ageMs : undefined,
    });
  }

  deny(why: string): void {
    const reason = `${NOT_PROBED}: ${why}`;
    if (reason === this.denial) return;
    const from = this.status;
    this.denial = reason;
    this.health = initialHealth;
    this.reason = this.failing = undefined;
    this.stale = false;
    const fields = { ...this.node, counters: noCounts, reason, warning: false };
    const { reporter } = this.services;
    if (from === "unchecked") reporter.emit({ type: "node.observed", ...fields });
    else reporter.emit({ type: "node.status", ...fields, from, to: "unchecked" });
  }

  goStale(): void {
    if (this.stale || this.denial !== undefined) return;
    this.stale = true;
    this.failing = undefined;
    const observedAt = this.reason === undefined ? null : isoTime(this.observedAt);
    this.services.reporter.emit({ type: "node.stale", ...this.node, observedAt });
  }

  expireIfOld(): void {
    const limitMs = this.intervalMs + patienceMs(this.intervalMs, this.settings.check.timeoutMs);
    if (this.services.clocks.monotonic() - this.tick > limitMs) this.goStale();
  }

  sawCertificate(certificate: ShownCertificate): void {
    this.services.onCertificate?.(this.key, certificate);
  }

  /** What an earlier run knew is stale until there is a result. */
  private recall({ status, counters, reason, observedAt, since }: UpstreamNode): void {
    if (status === "unchecked") return;
    this.stale = true;
    if (status === "unknown") return;
    this.health = { status, counters };
    this.reason = reason;
    this.observedAt = Date.parse(observedAt ?? since);
  }
}

/** The counter that a reply feeds, and the reply in words. */
function judge(reply: Reply, check: CheckSpec): { outcome: Outcome; reason: string } {
  switch (reply.kind) {
    case "connected":
      return { outcome: "success", reason: "accepting connections" };
    case "status": {
      const outcome = outcomeOfStatus(reply.status, check);
      const warning = outcome === "ignored" ? " (in neither status list)" : "";
      return { outcome, reason: `HTTP ${reply.status}${warning}` };
    }
    case "http":
    case "tcp":
    case "timeout":
      return { outcome: reply.kind, reason: reply.reason };
  }
}
