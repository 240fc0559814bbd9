import { isUsed, type Verdict } from "@/lib/kinds/gateway/gateway";
import { getsTraffic } from "@/lib/kinds/node/checker";
import { nodeKey, type CheckSpec } from "@/lib/kinds/node/node";
import type { UpstreamChecker } from "@/server/probing/upstream-checker";
import { HOLD_MS } from "./worker-views";

/** For our poll, and for the gateway's timers and its spreading of news among workers. */
const SLACK_MS = 2000;
/** How long a gateway may be silent about a dead node, unless we see it down too, and still "forget". */
const MEMORY_MS = 60_000;
/** Forgetting is over in seconds, so its finding stays for someone to come and read it. */
const FORGOTTEN_SHOWN_MS = 5 * 60_000;
const DEAD_TRAFFIC_SHOWN_MS = 10_000;

type Upstream = Pick<UpstreamChecker, "plan" | "resultOf">;
type Result = ReturnType<Upstream["resultOf"]>;

/** What one gateway has said of one node. */
interface Account {
  /** When it last had the node down, unless it has used the node since. */
  downAt?: number;
  usedSince?: number;
  /** Since when it has used a node that we see down. */
  disputedSince?: number;
  explainedMs?: number;
  /** A return to use that no counters explain, until it is known whether that was forgetting. */
  revival?: { downAt: number; at: number };
  forgot?: { at: number; evidence: Evidence };
  raisedAt?: number;
}

/** What shows that a gateway forgot: its own blank counters, or our failed probes. */
type Evidence = "counters" | "probes";

export interface Trouble {
  kind: "dead_node_in_use" | "forgotten_state";
  upstream: string;
  address: string;
  gateway: string;
  explainedMs: number;
  evidence?: Evidence;
}

export function restsOnProbes({ kind, evidence }: Trouble): boolean {
  return kind === "dead_node_in_use" || evidence === "probes";
}

/** Holds one gateway's verdicts against our results, and against what it said before. */
export class GatewayAuditor {
  private accounts = new Map<string, Account>();

  constructor(private readonly gateway: string) {}

  /** `verdicts` is empty while the gateway cannot be asked. */
  review(upstreams: Upstream[], verdicts: ReadonlyMap<string, Verdict>, now: number): Trouble[] {
    const accounts = new Map<string, Account>();
    const troubles: Trouble[] = [];
    for (const upstream of upstreams) {
      const { id, nodes, gatewayChecks } = upstream.plan;
      const keyOf = (address: string) => nodeKey({ upstream: id, address });
      const used = nodes.filter(({ address }) => isUsed(verdicts.get(keyOf(address))));
      const priority = used.reduce((top, node) => Math.max(top, node.priority), -Infinity);

      for (const node of nodes) {
        const { address } = node;
        const key = keyOf(address);
        const account = this.accounts.get(key) ?? {};
        accounts.set(key, account);
        const [verdict, ours] = [verdicts.get(key), upstream.resultOf(address)];
        const isChosen = node.weight > 0 && node.priority >= priority;
        noteForgetting(account, verdict, ours, now);
        settleRevival(account, verdict, ours, now);
        noteDispute(account, verdict, ours, isChosen ? gatewayChecks?.active : undefined, now);

        const { explainedMs = 0, forgot } = account;
        const grounds = { explainedMs, evidence: forgot?.evidence };
        for (const kind of troublesOf(account, now)) {
          troubles.push({ kind, upstream: id, address, gateway: this.gateway, ...grounds });
        }
      }
    }
    this.accounts = accounts;
    return troubles;
  }
}

function noteForgetting(account: Account, verdict: Verdict | undefined, ours: Result, now: number) {
  if (verdict?.status === "unhealthy" || verdict?.status === "mostly_unhealthy") {
    account.downAt = now;
  } else if (verdict && isUsed(verdict)) {
    const { downAt = -Infinity } = account;
    const isStillDead = account.downAt !== undefined && ours && !getsTraffic(ours.status);
    // A real recovery leaves `success` at its threshold.
    const isBlank = verdict.counters && Object.values(verdict.counters).every((n) => n === 0);
    if (verdict.status === "healthy" && isBlank && (now - downAt <= MEMORY_MS || isStillDead)) {
      account.forgot = { at: now, evidence: "counters" };
    } else if (failedSince(ours, downAt)) {
      if (!verdict.counters) account.revival ??= { downAt, at: now };
      // A checker that was reset, and whose first probe failed before our poll.
      else if (verdict.counters.success === 0) account.forgot = { at: now, evidence: "probes" };
    }
    account.downAt = undefined;
  }
}

/**
 * Without counters, a return to use may also be a recovery that the gateway saw first, which our
 * next probe shows, or another worker's answer, which shows as `mixed` within the hold.
 */
function settleRevival(account: Account, verdict: Verdict | undefined, ours: Result, now: number) {
  const { revival } = account;
  if (!revival) return;
  if (!ours || !failedSince(ours, revival.downAt) || verdict?.status === "mixed") {
    account.revival = undefined;
  } else if (ours.at > revival.at && now - revival.at > HOLD_MS) {
    account.revival = undefined;
    account.forgot = { at: now, evidence: "probes" };
  }
}

function failedSince(ours: Result, time: number): boolean {
  return ours?.failing !== undefined && ours.failing.since <= time;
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

function troublesOf({ raisedAt, forgot }: Account, now: number): Trouble["kind"][] {
  const kinds: Trouble["kind"][] = raisedAt === undefined ? [] : ["dead_node_in_use"];
  if (forgot && now - forgot.at < FORGOTTEN_SHOWN_MS) kinds.push("forgotten_state");
  return kinds;
}
