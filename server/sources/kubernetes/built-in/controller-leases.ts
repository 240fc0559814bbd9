import {
  controllerId,
  type ControllerObservation,
  type ControllerStatus,
} from "@/lib/kinds/controller/controller";
import type { BuiltInContext } from "./built-in";
import type { Lease, LeaseJudge, LeaseWatch } from "./lease-watch";

/**
 * A standby takes over a Lease's duration after it saw the last renewal. It looks only every 2 to
 * 4.4 s of the usual 15, so it can be late twice over: in seeing that, and in taking over.
 */
const TAKE_OVER = { shareOfLease: 0.6, mostMs: 9000 };

/** A controller, and its Lease if it has one. */
export interface Elected extends Pick<ControllerObservation, "cluster" | "name" | "hub"> {
  lease: Lease | undefined;
}

/** Judges controllers by their leader Leases. */
export class ControllerLeases implements LeaseJudge {
  private readonly told = new Map<string, ControllerObservation>();
  /** Those whose last verdict was a lapse, whatever doubt has come since. */
  private readonly lapsed = new Set<string>();
  private mustRetell = true;

  constructor(
    private readonly context: Pick<BuiltInContext, "id" | "config" | "reporter" | "state">,
    private readonly controllersOf: (leases: Lease[]) => Elected[],
  ) {
    for (const row of context.state().controllers.values()) {
      const isOurs = row.watch === context.id && (row.hub ?? row.cluster) === context.config.name;
      if (isOurs) this.told.set(row.id, row);
    }
  }

  unheard(): void {
    this.mustRetell = true;
  }

  review(leases: LeaseWatch): void {
    const controllers = this.controllersOf(leases.all);
    const present = new Set(controllers.map(controllerId));
    for (const [id, { cluster, name }] of this.told) {
      if (present.has(id)) continue;
      this.told.delete(id);
      this.lapsed.delete(id);
      this.context.reporter.emit({ type: "controller.removed", cluster, name });
    }
    for (const controller of controllers) this.tell(controller, leases);
    this.mustRetell = false;
  }

  private tell({ lease, ...controller }: Elected, leases: LeaseWatch): void {
    const id = controllerId(controller);
    const before = this.told.get(id);
    const status = lease ? statusOf(lease, leases) : "absent";
    const holder = lease?.holder ?? before?.holder;
    if (!this.mustRetell && status === before?.status && holder === before.holder) return;

    const silentSince = lease && status === "lapsed" ? leases.silentSince([lease]) : undefined;
    const { id: watch, reporter } = this.context;
    const seen = { ...controller, watch, status, holder, leaseMs: lease?.durationMs, silentSince };
    const holderWas = holder === before?.holder ? undefined : before?.holder;
    if (status === "lapsed") this.lapsed.add(id);
    const recovered = (status === "renewing" && this.lapsed.delete(id)) || undefined;
    this.told.set(id, seen);
    reporter.emit({ type: "controller.observed", ...seen, holderWas, recovered });
  }
}

function statusOf(lease: Lease, leases: LeaseWatch): ControllerStatus {
  const { durationMs, isHeld } = lease;
  const takeOverMs = Math.min(durationMs * TAKE_OVER.shareOfLease, TAKE_OVER.mostMs);
  const pulse = leases.pulse([lease], durationMs + takeOverMs);
  if (leases.isInDoubt) return "stale";
  if (pulse === "renewed") return isHeld ? "renewing" : "released";
  return pulse === "silent" ? "lapsed" : "unconfirmed";
}

/** For controllers that are expected, and whose Leases have their names. */
export function named(cluster: string, names: string[]) {
  return (leases: Lease[]): Elected[] =>
    names.map((name) => ({ cluster, name, lease: leases.find((lease) => lease.name === name) }));
}
