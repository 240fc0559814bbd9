import { isDeepStrictEqual } from "node:util";
import { isUsed, type Verdict } from "@/lib/kinds/gateway/gateway";
import { nodeKey, type CheckSpec } from "@/lib/kinds/node/node";
import type { UpstreamChecker } from "@/server/probing/upstream-checker";
import { noteForgetting, type Memory, type Result } from "./forgetting";
import { HOLD_MS } from "./worker-views";

/** For our poll, and for the gateway's timers and its spreading of news among workers. */
const SLACK_MS = 2000;
/** Forgetting is over in seconds, so its finding stays for someone to come and read it. */
const FORGOTTEN_SHOWN_MS = 5 * 60_000;
const DEAD_TRAFFIC_SHOWN_MS = 10_000;
/** Time for a gateway that has just started to get a request, and for its workers to show a checker. */
const UNCHECKED_AFTER_MS = 10_000;
/** An ejection counts only if our own probes have passed for `quietMs`. */
const FLAPPING = { ejections: 3, windowMs: 3 * 60_000, quietMs: 30_000 };

type Upstream = Pick<UpstreamChecker, "plan" | "resultOf">;
type Stillness = "frozen" | "unmoved" | undefined;

/** What one gateway has said of one node. */
interface Account extends Memory {
  last?: Verdict;
  /** When its status or a counter last changed. */
  movedAt?: number;
  /** When we last saw the node pass a probe, and fail one. */
  passedAt?: number;
  failedAt?: number;
  usedSince?: number;
  /** Since when it has used a node that we see down. */
  disputedSince?: number;
  /** Since when it has left out a node that we see up. */
  shunnedSince?: number;
  uncheckedSince?: number;
  explainedMs?: number;
  raisedAt?: number;
  ejections?: number[];
}

export interface Trouble {
  kind: "dead_node_in_use" | "forgotten_state" | "dead_node_unchecked" | "gateway_flapping";
  upstream: string;
  address: string;
  gateway: string;
  explainedMs: number;
  evidence?: "counters" | "probes" | "frozen" | "unmoved" | "plugin_config" | "passive";
}

/** Whether it needs our failed probes to be right. */
export function restsOnProbes({ kind, evidence }: Trouble): boolean {
  return kind !== "gateway_flapping" && evidence !== "counters";
}

/** Holds one gateway's verdicts against our results, and against what it said before. */
export class GatewayAuditor {
  /** The upstreams whose checker has stopped while its verdicts stay in the report. */
  frozen: ReadonlySet<string> = new Set();
  private accounts = new Map<string, Account>();

  constructor(private readonly gateway: string) {}

  /** `verdicts` is empty while the gateway cannot be asked. */
  review(upstreams: Upstream[], verdicts: ReadonlyMap<string, Verdict>, now: number): Trouble[] {
    const accounts = new Map<string, Account>();
    const frozen = new Set<string>();
    const troubles: Trouble[] = [];
    for (const upstream of upstreams) {
      const { id, nodes, gatewayChecks, spec } = upstream.plan;
      const check = gatewayChecks?.active;
      const keyOf = (address: string) => nodeKey({ upstream: id, address });
      const used = nodes.filter(({ address }) => isUsed(verdicts.get(keyOf(address))));
      const priority = used.reduce((top, node) => Math.max(top, node.priority), -Infinity);
      // With one node, a checker would change nothing.
      const needsChecker = nodes.length > 1 && spec.routes.some(({ enabled }) => enabled);

      const members = nodes.map((node) => {
        const { address } = node;
        const key = keyOf(address);
        const account = this.accounts.get(key) ?? {};
        accounts.set(key, account);
        const [verdict, ours] = [verdicts.get(key), upstream.resultOf(address)];
        const isChosen = node.weight > 0 && node.priority >= priority;
        noteForgetting(account, verdict, ours, [check, node.target], now);
        noteMovement(account, verdict, ours, now);
        noteDispute(account, verdict, ours, isChosen ? check : undefined, now);
        const isUnchecked = verdict?.status === "not_checking" && ours?.status === "unhealthy";
        account.uncheckedSince =
          isUnchecked && isChosen && needsChecker ? (account.uncheckedSince ?? now) : undefined;
        return { address, account };
      });

      const stillness =
        check &&
        stillnessOf(
          members.map(({ account }) => account),
          check,
          now,
        );
      if (stillness === "frozen") frozen.add(id);
      const evidence = { stillness, hasPassive: gatewayChecks?.hasPassive };
      for (const { address, account } of members) {
        const { explainedMs = 0 } = account;
        for (const trouble of troublesOf(account, evidence, now)) {
          troubles.push({ ...trouble, upstream: id, address, gateway: this.gateway, explainedMs });
        }
      }
    }
    this.accounts = accounts;
    this.frozen = frozen;
    return troubles;
  }
}

function noteMovement(account: Account, verdict: Verdict | undefined, ours: Result, now: number) {
  if (ours?.failing) account.failedAt = now;
  else if (ours) account.passedAt = ours.at;
  const { last, failedAt = -Infinity } = account;
  account.last = verdict;
  const isSame =
    last?.status === verdict?.status && isDeepStrictEqual(last?.counters, verdict?.counters);
  if (!isSame) account.movedAt = now;

  const isUp = ours?.status === "healthy";
  const isShunned = isUp && verdict?.status === "unhealthy";
  account.shunnedSince = isShunned ? (account.shunnedSince ?? now) : undefined;
  if (!isUp || now - failedAt < FLAPPING.quietMs) return;
  const { ejections = [] } = account;
  // Up to 3.2, changes that come fast are all one `mixed`.
  const isRestless = verdict?.status === "mixed" && now - (ejections[0] ?? 0) > HOLD_MS;
  if (isRestless || isEjection(last, verdict)) {
    account.ejections = [now, ...ejections].slice(0, FLAPPING.ejections);
  }
}

/** Its time in use may fall between two polls, so it counts whenever a recovery is undone. */
function isEjection(last: Verdict | undefined, verdict: Verdict | undefined): boolean {
  if (verdict?.status === "unhealthy") return isUsed(last) || last?.status === "mostly_unhealthy";
  return verdict?.status === "mostly_unhealthy" && isUsed(last);
}

/**
 * After a reload, verdicts stay in the report while no checker runs. A node that died without one
 * counter moving suggests that, and another that recovered without one moving settles it.
 */
function stillnessOf(accounts: Account[], check: CheckSpec, now: number): Stillness {
  const dead = accounts.filter(
    ({ raisedAt, disputedSince, last }) =>
      raisedAt !== undefined && disputedSince !== undefined && last?.counters,
  );
  if (dead.length === 0) return undefined;
  const movedAt = accounts.reduce((last, each) => Math.max(last, each.movedAt ?? 0), 0);
  const patienceMs = check.unhealthyIntervalMs + check.timeoutMs + SLACK_MS;
  const isIgnored = ({ shunnedSince = now }: Account) =>
    now - Math.max(shunnedSince, movedAt) > patienceMs;
  if (accounts.some(isIgnored)) return "frozen";
  return dead.every(({ passedAt = 0 }) => passedAt > movedAt) ? "unmoved" : undefined;
}

function noteDispute(
  account: Account,
  verdict: Verdict | undefined,
  ours: Result,
  check: CheckSpec | undefined,
  now: number,
): void {
  if (verdict) account.usedSince = isUsed(verdict) ? (account.usedSince ?? now) : undefined;
  const { usedSince } = account;
  // The gateway may have seen a recovery first, so our failure must be newer than its verdict.
  const isDown = ours?.status === "unhealthy" && usedSince !== undefined && ours.at >= usedSince;
  let holds = false;
  if (check && isDown) {
    // Time that slow failures took stays explained when they turn quick.
    const soFar = account.disputedSince === undefined ? 0 : (account.explainedMs ?? 0);
    account.disputedSince ??= now;
    account.explainedMs = Math.max(explainedMs(check, ours), soFar);
    holds = verdict !== undefined && now - account.disputedSince > account.explainedMs;
  } else {
    account.disputedSince = undefined;
  }

  const { raisedAt } = account;
  const isShown = holds || (raisedAt !== undefined && now - raisedAt < DEAD_TRAFFIC_SHOWN_MS);
  account.raisedAt = isShown ? (raisedAt ?? now) : undefined;
}

/** How long the gateway's checker needs for the kind of failure that we see. */
function explainedMs(check: CheckSpec, { counters, failing }: NonNullable<Result>): number {
  const { thresholds, healthyIntervalMs, timeoutMs } = check;
  const needed = (["http", "tcp", "timeout"] as const)
    .filter((kind) => counters[kind] > 0 || kind === failing?.kind)
    .map((kind) => {
      const failures = thresholds[kind];
      // A handshake that hangs counts as tcp and a late 503 as http, and each takes its time too.
      const isSlow = kind === "timeout" || failures * (failing?.elapsedMs ?? 0) > timeoutMs;
      return failures * healthyIntervalMs + (isSlow ? failures : 1) * timeoutMs;
    });
  return Math.max(...needed, healthyIntervalMs + timeoutMs) + SLACK_MS;
}

function troublesOf(
  { raisedAt, forgot, uncheckedSince, last, ejections = [] }: Account,
  { stillness, hasPassive }: { stillness: Stillness; hasPassive?: boolean },
  now: number,
) {
  const found: Pick<Trouble, "kind" | "evidence">[] = [];
  if (raisedAt !== undefined) found.push({ kind: "dead_node_in_use", evidence: stillness });
  if (forgot && now - forgot.at < FORGOTTEN_SHOWN_MS) {
    found.push({ kind: "forgotten_state", evidence: forgot.evidence });
  }
  if (now - (uncheckedSince ?? now) >= UNCHECKED_AFTER_MS) {
    const evidence = last?.cause === "plugin_config" ? last.cause : undefined;
    found.push({ kind: "dead_node_unchecked", evidence });
  }
  if (now - (ejections[FLAPPING.ejections - 1] ?? -Infinity) < FLAPPING.windowMs) {
    found.push({ kind: "gateway_flapping", evidence: hasPassive ? "passive" : undefined });
  }
  return found;
}
