import type { V1Lease } from "@kubernetes/client-node";
import { z } from "zod";
import type { BuiltInStatus } from "@/lib/kinds/cluster/built-in";
import { isoTime } from "@/lib/model/fields";
import { isBefore } from "@/lib/util/revision";
import { deadline, every, pause, scoped } from "@/server/util/signals";
import type { Item, Update } from "../../watch/source";
import type { KubeObject } from "../kube-source";
import type { BuiltInConsumer, BuiltInContext } from "./built-in";
import { fieldsOf } from "../api-types";

export const LEASES = "leases.coordination.k8s.io";

const REVIEW_MS = 250;
/** How long the list that confirms a silence may take, and the pause after one that fails. */
const CONFIRM_MS = 5000;
/** Kubernetes' default for its own controllers. */
const USUAL_LEASE_MS = 15_000;

const text = z.string().min(1).max(300).optional().catch(undefined);
const leaseObject = fieldsOf<V1Lease>()({
  metadata: z.object({
    name: z.string(),
    labels: z
      .object({ "apiserver.kubernetes.io/identity": text, "kubernetes.io/hostname": text })
      .optional()
      .catch(undefined),
  }),
  spec: z
    .object({
      holderIdentity: text,
      leaseDurationSeconds: z.int().positive().optional().catch(undefined),
      renewTime: text,
    })
    .catch({}),
});

export interface Lease {
  name: string;
  /** Set for an API server's identity Lease. */
  apiServer?: string;
  isHeld: boolean;
  /** These two are of when it was last held: a release blanks one, and sets the other to 1 s. */
  holder?: string;
  durationMs: number;
  renewTime?: string;
  revision: string;
  /** It was made after our first list. */
  isNew: boolean;
  /** When we first saw it, and when we last saw it renewed or released, on the clock of `now`. */
  foundAt: number;
  changedAt?: number;
}

/** `unconfirmed` is neither renewed nor silent for long enough to tell. */
export type Pulse = "renewed" | "silent" | "unconfirmed";

/** Turns Leases into events. It is asked often while their watch is live, and tells what is new. */
export interface LeaseJudge {
  review(leases: LeaseWatch): void;
  /** The watch is not live. The rows have gone stale with it, so each must be told again. */
  unheard(): void;
}

/**
 * Times the renewals of some Leases. `renewTime` is on the holder's clock, so only its changes count,
 * and they are timed on ours. A watch that is stuck is as silent as a dead holder, so no silence is
 * believed until a list has confirmed it.
 */
export class LeaseWatch implements BuiltInConsumer {
  /** The last such list failed, so nothing is known of any Lease. */
  isInDoubt = false;
  private readonly byKey = new Map<string, Lease>();
  private isLive = false;
  private hasListed = false;
  private isConfirming = false;
  /** Silence before this does not count. */
  private countFrom = 0;
  private confirmedAt = -Infinity;

  constructor(
    private readonly context: Pick<BuiltInContext, "observer" | "signal" | "list">,
    private readonly judges: LeaseJudge[],
  ) {
    every(REVIEW_MS, context.signal, () => this.review());
  }

  get all(): Lease[] {
    return [...this.byKey.values()];
  }

  /** Of the last of these Leases to be renewed. */
  pulse(leases: Lease[], limitMs: number): Pulse {
    const from = this.silentFrom(leases);
    if (this.confirmedAt - from >= limitMs) return "silent";
    if (this.now() - from >= limitMs) void this.confirm();
    return leases.some(({ changedAt = -1 }) => changedAt >= this.countFrom)
      ? "renewed"
      : "unconfirmed";
  }

  silentSince(leases: Lease[]): string {
    return isoTime(Date.now() - (this.now() - this.silentFrom(leases)));
  }

  /** No holder could renew until just now, so each gets its whole time again. */
  countAfresh(): void {
    this.countFrom = Math.max(...this.all.map(({ changedAt = 0 }) => changedAt));
  }

  statusIs(status: BuiltInStatus): void {
    this.isLive = status === "live";
    this.isInDoubt = false;
    this.countFrom = this.now();
    if (this.isLive) this.review();
    else for (const judge of this.judges) judge.unheard();
  }

  replace(items: readonly Item<KubeObject>[]): void {
    const listed = new Set(items.map(({ key }) => key));
    for (const key of this.byKey.keys()) if (!listed.has(key)) this.byKey.delete(key);
    for (const item of items) this.put(item);
    this.hasListed = true;
  }

  update(updates: readonly Update<KubeObject>[]): void {
    for (const update of updates) {
      if (update.kind === "delete") this.byKey.delete(update.key);
      else if (!this.isOutdated(update.item)) this.put(update.item);
    }
    this.isInDoubt = false;
    this.review();
  }

  /** It stands still while this process is stalled or asleep. */
  private now(): number {
    return performance.now() - this.context.observer.lostMs();
  }

  private silentFrom(leases: Lease[]): number {
    return Math.max(this.countFrom, ...leases.map((lease) => lease.changedAt ?? lease.foundAt));
  }

  private review(): void {
    if (!this.isLive || this.context.signal.aborted) return;
    for (const judge of this.judges) judge.review(this);
  }

  /** The watch and a confirming list may each be ahead of the other. */
  private isOutdated({ key, revision }: Item<KubeObject>): boolean {
    return isBefore(revision, this.byKey.get(key)?.revision ?? "");
  }

  private put({ key, revision, value }: Item<KubeObject>): void {
    const { metadata, spec } = leaseObject.parse(value);
    const { name, labels } = metadata;
    const { holderIdentity: holder, leaseDurationSeconds: seconds, renewTime } = spec;
    const before = this.byKey.get(key);
    const isChanged = before ? before.renewTime !== renewTime : this.hasListed;
    const isIdentity = labels?.["apiserver.kubernetes.io/identity"] === "kube-apiserver";
    this.byKey.set(key, {
      name,
      apiServer: isIdentity ? (labels["kubernetes.io/hostname"] ?? name) : undefined,
      isHeld: holder !== undefined,
      holder: holder ?? before?.holder,
      durationMs: holder && seconds ? seconds * 1000 : (before?.durationMs ?? USUAL_LEASE_MS),
      renewTime,
      revision,
      isNew: before?.isNew ?? this.hasListed,
      foundAt: before?.foundAt ?? this.now(),
      changedAt: isChanged ? this.now() : before?.changedAt,
    });
  }

  private async confirm(): Promise<void> {
    if (this.isConfirming) return;
    this.isConfirming = true;
    const { list, signal } = this.context;
    const askedAt = this.now();
    try {
      const items = await scoped(signal, (scope) => {
        deadline(scope, CONFIRM_MS, "no answer");
        return list(scope.signal);
      });
      for (const item of items) if (!this.isOutdated(item)) this.put(item);
      this.confirmedAt = askedAt;
      this.isInDoubt = false;
    } catch {
      this.isInDoubt = true;
    }
    this.review();
    if (this.isInDoubt) await pause(CONFIRM_MS, signal);
    this.isConfirming = false;
  }
}
