import { isIP } from "node:net";
import { isDeepStrictEqual } from "node:util";
import type { EventOf } from "@/lib/core/events";
import type { ConfigSync } from "@/lib/kinds/gateway/config-sync";
import { gatewayId, type Gateway, type Verdict } from "@/lib/kinds/gateway/gateway";
import { isUpTo, OLD_SHAPE_VERSION } from "@/lib/kinds/gateway/version";
import { nodeKey } from "@/lib/kinds/node/node";
import type { UpstreamPlan } from "@/server/probing/plan-upstream";
import type { Reporter } from "@/server/recorder/reporter";
import { bracketed } from "@/server/util/address";
import { EmptiedCheckers } from "../emptied-checkers";
import type { Sign } from "./config-tracker";
import { matchTargets } from "./match-targets";
import type { Report } from "./read-report";
import { WorkerViews } from "./worker-views";

/** What came of asking a gateway. `unknown` is trouble of our own. */
export type Answer = { report: Report } | { status: "unreachable" | "unknown"; error: string };

/** Not a plugin's own checker, nor an object of a file that has no id. */
const PLAIN_PATH = /^(upstreams|routes|stream_routes|services)\/(?!arr_)[\w.-]+$/;

/** What one gateway says now, and the events that keep the state equal to it. */
export class GatewayInstance {
  /** By `nodeKey`. Empty unless the last poll was answered. */
  verdicts: ReadonlyMap<string, Verdict> = new Map();
  version: string | undefined;
  private sync: ConfigSync | undefined;
  /** The nodes that it last reported for each upstream that uses discovery. */
  private discovered = new Map<string, string>();
  private report: Report | undefined;
  private standing: Pick<Gateway, "status" | "error"> = { status: "unknown" };
  private readonly emptied = new EmptiedCheckers();
  private readonly workers = new WorkerViews();
  private readonly id: string;

  constructor(
    private readonly where: { source: string; url: string },
    private readonly reporter: Reporter,
    private readonly addressesOf: (name: string) => readonly string[],
  ) {
    this.id = gatewayId(where);
    reporter.emit({ type: "gateway.status", gateway: this.id, ...where, to: "unknown" });
  }

  hear(answer: Answer, now: number): void {
    this.report = "report" in answer ? this.workers.merge(answer.report, now) : undefined;
    this.emptied.hear("report" in answer ? answer.report : undefined);
    // It may have restarted meanwhile, so what its workers said before no longer stands.
    if (!this.report) this.workers.clear();
    const standing = "report" in answer ? { status: "reachable" as const } : answer;
    if (isDeepStrictEqual(standing, this.standing)) return;
    const from = this.standing.status;
    this.standing = standing;
    const { status: to, error } = this.standing;
    this.reporter.emit({
      type: "gateway.status",
      gateway: this.id,
      ...this.where,
      from,
      to,
      error,
    });
    // The reducer drops them with the status, so that none is taken for fresh.
    if (to !== "reachable") this.verdicts = new Map();
  }

  /** Takes the version that is configured or that it gave, or else goes by the shape of its report. */
  identify(told: string | undefined): void {
    const scope = this.report?.scope;
    const byShape = scope === "worker" ? OLD_SHAPE_VERSION : undefined;
    const isUnchanged = scope === undefined && this.version === OLD_SHAPE_VERSION;
    const version = told ?? (isUnchanged ? this.version : byShape);
    if (version === this.version) return;
    this.version = version;
    this.reporter.emit({ type: "gateway.version", gateway: this.id, version });
  }

  /** Whether the checker that it ran for an upstream has lost all its nodes. */
  hasEmptied(upstream: string): boolean {
    return this.emptied.has(this.pathOf(upstream));
  }

  compare(sync: ConfigSync): void {
    if (isDeepStrictEqual(sync, this.sync)) return;
    this.sync = sync;
    this.reporter.emit({ type: "gateway.config", gateway: this.id, ...sync });
  }

  /**
   * Upstreams that it lists and we no longer have, and nodes that its running checkers lack. A node
   * that is only left over is no sign, since those linger on a gateway that is in sync.
   */
  signsOfOldConfig(plans: readonly UpstreamPlan[], invalid: ReadonlySet<string>) {
    if (!this.report) return undefined;
    const ours = new Set(plans.map(({ id }) => this.pathOf(id)));
    const signs = this.report.listed
      .filter((path) => PLAIN_PATH.test(path) && !ours.has(path))
      .map((path): Sign => ({ id: path, path, change: "deleted" }));
    for (const { id: upstream, nodes, spec } of plans) {
      if (spec.discovery || !this.targetsOf(upstream)?.length) continue;
      for (const { host, address } of nodes) {
        const id = nodeKey({ upstream, address });
        if (this.verdicts.get(id)?.status !== "unlisted" || !isIP(host)) continue;
        signs.push({ id, path: this.pathOf(upstream), change: "modified" });
      }
    }
    return signs.filter(({ path }) => !invalid.has(path));
  }

  /** The addresses that it reports for an upstream. */
  nodesOf(upstream: string): string[] {
    return (this.targetsOf(upstream) ?? [])
      .filter(({ ip }) => isIP(ip))
      .map(({ ip, port }) => `${bracketed(ip)}:${port}`);
  }

  /** Reads the last report against the upstreams as they are now, and emits what has changed. */
  judge(plans: readonly UpstreamPlan[], frozen: ReadonlySet<string>): void {
    if (!this.report) return;
    this.noteDiscoveries(plans);
    const verdicts = new Map<string, Verdict>();
    const changes: EventOf<"gateway.verdicts">["changes"] = [];
    for (const plan of plans) {
      const verdictOf = this.verdictsOn(plan, frozen.has(plan.id));
      for (const { address } of plan.nodes) {
        const node = { upstream: plan.id, address };
        const [before, verdict] = [this.verdicts.get(nodeKey(node)), verdictOf(address)];
        verdicts.set(nodeKey(node), verdict);
        if (isDeepStrictEqual(before, verdict)) continue;
        changes.push({
          ...node,
          from: before?.status,
          to: verdict.status,
          counters: verdict.counters,
          cause: verdict.cause,
        });
      }
    }
    const gone = [...this.verdicts.keys()].filter((key) => !verdicts.has(key));
    this.verdicts = verdicts;
    if (changes.length + gone.length === 0) return;
    this.reporter.emit({ type: "gateway.verdicts", gateway: this.id, changes, gone });
  }

  /** A gateway looks a service up only to serve a request, so only a list that changes is a new one. */
  private noteDiscoveries(plans: readonly UpstreamPlan[]): void {
    const before = this.discovered;
    this.discovered = new Map();
    for (const { id: upstream } of plans.filter(({ spec }) => spec.discovery)) {
      const addresses = this.nodesOf(upstream).sort();
      const list = addresses.join();
      this.discovered.set(upstream, list);
      if (list === "" || (before.get(upstream) ?? list) === list) continue;
      this.reporter.emit({ type: "gateway.discovered", gateway: this.id, upstream, addresses });
    }
  }

  private verdictsOn(plan: UpstreamPlan, isFrozen: boolean): (address: string) => Verdict {
    const { id, nodes, gatewayChecks } = plan;
    // What it still lists for an upstream without checks is left over.
    if (!gatewayChecks) return () => ({ status: "no_checks" });
    const targets = this.targetsOf(id);
    if (!targets) return () => ({ status: "not_checking", cause: this.whyNoChecker(plan) });

    const probePort = this.report?.scope === "instance" ? gatewayChecks.active?.port : undefined;
    const matched = matchTargets(nodes, targets, probePort, this.addressesOf);
    const cause = isFrozen ? "frozen" : undefined;
    return (address) => {
      const { status = "unlisted", counters } = matched.get(address) ?? {};
      return { status, counters, cause };
    };
  }

  private whyNoChecker({ nodes, spec, gatewayChecks }: UpstreamPlan): Verdict["cause"] {
    const { version } = this;
    const isOld = version !== undefined && isUpTo(version, "3.12");
    if (gatewayChecks?.hasPluginConfig && !isOld) return "plugin_config";
    if (nodes.length !== 1 || spec.discovery) return undefined;
    if (version === undefined) return "maybe_one_node";
    return isOld ? "one_node" : undefined;
  }

  private targetsOf(upstream: string) {
    return this.report?.targets.get(this.pathOf(upstream));
  }

  private pathOf(upstream: string): string {
    return upstream.slice(this.where.source.length + 1);
  }
}
