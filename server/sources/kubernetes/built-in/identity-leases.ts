import type { ApiServerObservation } from "@/lib/kinds/api-server/api-server";
import { apiServersOf } from "@/lib/kinds/api-server/kind";
import type { WritesStatus } from "@/lib/kinds/cluster/cluster";
import type { BuiltInContext } from "./built-in";
import type { Lease, LeaseJudge, LeaseWatch } from "./lease-watch";

/**
 * An identity Lease says that it lasts an hour, and is renewed every 10 s. `frozenMs` is less than
 * a controller's usual Lease takes to lapse, so the cause is named before its effects.
 */
const TIMING = { frozenMs: 20_000, downMs: 30_000, replacedWithinMs: 10 * 60_000 };
/** A new server may run beside the one that it replaces for this long. After that it was an addition. */
const OVERLAP_MS = 60 * 60_000;

type Context = Pick<BuiltInContext, "config" | "reporter" | "state">;

/**
 * Writes are failing when every Lease stops. That takes an identity Lease among them: the others
 * stop when their controllers die, but an API server that answers us is alive.
 */
export class Writes implements LeaseJudge {
  private told: WritesStatus | undefined;
  private wasFailing = false;

  constructor(private readonly context: Context) {}

  unheard(): void {
    this.told = undefined;
  }

  review(leases: LeaseWatch): void {
    const status = writesOf(leases);
    if (status === this.told) return;
    const recovered = (this.wasFailing && status === "passing") || undefined;
    if (recovered) leases.countAfresh();
    if (status) this.wasFailing = status === "failing";
    this.told = status;
    const silentSince = status === "failing" ? leases.silentSince(leases.all) : undefined;
    const { reporter, config } = this.context;
    reporter.emit({ type: "cluster.writes", cluster: config.name, status, silentSince, recovered });
  }
}

function writesOf(leases: LeaseWatch): WritesStatus | undefined {
  const { all } = leases;
  if (all.every(({ apiServer }) => apiServer === undefined)) return "unchecked";
  const pulse = leases.pulse(all, TIMING.frozenMs);
  if (leases.isInDoubt || pulse === "unconfirmed") return undefined;
  return pulse === "silent" ? "failing" : "passing";
}

type Verdict = Pick<ApiServerObservation, "status" | "reason" | "lasting">;

/**
 * Judges API servers by their identity Leases, where they are not probed. A server that was replaced
 * leaves its Lease behind for an hour. So a Lease counts only once it has been seen renewed, and one
 * that stops is forgotten if a new one has come in its place.
 */
export class IdentityLeases implements LeaseJudge {
  /** By host name. A row of an earlier run has no verdict of this one. */
  private readonly told = new Map<string, Verdict | undefined>();
  /** When each server joined that has not yet been taken for another's replacement. */
  private readonly newcomers = new Map<string, number>();
  private readonly recalled: ReadonlySet<string>;
  private mustRetell = false;

  constructor(private readonly context: Context) {
    const rows = apiServersOf(context.config.name, context.state());
    this.recalled = new Set(rows.filter(({ by }) => by === "lease").map(({ name }) => name));
    for (const name of this.recalled) this.told.set(name, undefined);
  }

  unheard(): void {
    this.mustRetell = true;
  }

  review(leases: LeaseWatch): void {
    const byHost = new Map(
      leases.all.flatMap((lease) => (lease.apiServer ? [[lease.apiServer, lease]] : [])),
    );
    for (const name of this.told.keys()) if (!byHost.has(name)) this.forget(name);
    for (const [name, lease] of byHost) {
      const verdict = verdictOn(lease, leases);
      if (!this.told.has(name)) {
        if (verdict.status !== "ready") continue;
        const joinedUnseen = this.recalled.size > 0 && !this.recalled.has(name);
        if (lease.isNew || joinedUnseen) this.newcomers.set(name, Date.now());
      }
      if (verdict.status === "down" && this.takeReplacement(name)) this.forget(name);
      else this.tell(name, verdict);
    }
    this.mustRetell = false;
  }

  private takeReplacement(name: string): boolean {
    const [other] =
      [...this.newcomers].find(([host, at]) => host !== name && Date.now() - at < OVERLAP_MS) ?? [];
    return other !== undefined && this.newcomers.delete(other);
  }

  private forget(name: string): void {
    this.told.delete(name);
    this.newcomers.delete(name);
    this.context.reporter.emit({
      type: "apiserver.removed",
      cluster: this.context.config.name,
      name,
    });
  }

  private tell(name: string, verdict: Verdict): void {
    const before = this.told.get(name);
    const isSame = before?.status === verdict.status && before.lasting === verdict.lasting;
    if (isSame && !this.mustRetell) return;
    this.told.set(name, verdict);
    const { reporter, config } = this.context;
    const server = { cluster: config.name, name, by: "lease" as const, failedChecks: [] };
    reporter.emit({ type: "apiserver.observed", ...server, ...verdict, was: before?.status });
  }
}

function verdictOn(lease: Lease, leases: LeaseWatch): Verdict {
  const is = (status: Verdict["status"], reason: string, lasting = false) => ({
    status,
    reason,
    lasting,
  });
  const pulse = leases.pulse([lease], TIMING.downMs);
  if (leases.isInDoubt) return is("stale", "its identity Lease cannot be read just now");
  if (writesOf(leases) === "failing") return is("stale", "no Lease can be renewed just now");
  if (pulse === "renewed") return is("ready", "it is renewing its identity Lease");
  if (pulse === "unconfirmed")
    return is("unknown", "its identity Lease has not been seen renewed yet");
  const lasting = leases.pulse([lease], TIMING.replacedWithinMs) === "silent";
  return is(
    "down",
    "it has stopped renewing its identity Lease, and no other has taken its place",
    lasting,
  );
}
