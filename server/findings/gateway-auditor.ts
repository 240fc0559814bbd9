import { getsTraffic, type Health } from "@/lib/checker";
import { isUsed, type Verdict } from "@/lib/gateways/gateway";
import { nodeKey, type CheckSpec } from "@/lib/model";
import type { UpstreamChecker } from "../upstreams/upstream-checker";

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
  forgotAt?: number;
  raisedAt?: number;
}

export interface Trouble {
  kind: "dead_node_in_use" | "forgotten_state";
  upstream: string;
  address: string;
  gateway: string;
  explainedMs: number;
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
        noteDispute(account, verdict, ours, isChosen ? gatewayChecks?.active : undefined, now);

        const { explainedMs = 0 } = account;
        for (const kind of troublesOf(account, now)) {
          troubles.push({ kind, upstream: id, address, gateway: this.gateway, explainedMs });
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
      account.forgotAt = now;
    }
    account.downAt = undefined;
  }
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
    account.disputedSince ??= now;
    account.explainedMs = explainedMs(check, ours);
    holds = verdict !== undefined && now - account.disputedSince > account.explainedMs;
  } else {
    account.disputedSince = undefined;
  }

  const { raisedAt } = account;
  const isShown = holds || (raisedAt !== undefined && now - raisedAt < DEAD_TRAFFIC_SHOWN_MS);
  account.raisedAt = isShown ? (raisedAt ?? now) : undefined;
}

/** How long the gateway's checker needs for the kind of failure that we see. */
function explainedMs(check: CheckSpec, { counters }: Health): number {
  const seen = (["http", "tcp", "timeout"] as const).filter((kind) => counters[kind] > 0);
  const failures = Math.max(...seen.map((kind) => check.thresholds[kind]), 1);
  return failures * check.healthyIntervalMs + check.timeoutMs + SLACK_MS;
}

function troublesOf({ raisedAt, forgotAt }: Account, now: number): Trouble["kind"][] {
  const kinds: Trouble["kind"][] = raisedAt === undefined ? [] : ["dead_node_in_use"];
  if (forgotAt !== undefined && now - forgotAt < FORGOTTEN_SHOWN_MS) kinds.push("forgotten_state");
  return kinds;
}
