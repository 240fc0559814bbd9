import { takeLabels } from "@/lib/model/labels";
import { isKind, isManaged, judgeObject } from "@/lib/kinds/object/judge";
import { isLeaving } from "@/lib/kinds/object/judge-node";
import { objectId, type UnhealthyObject } from "@/lib/kinds/object/object";
import type { Origin } from "@/lib/kinds/object/origin";
import { find, type Passing, type Trouble, type Verdict } from "@/lib/kinds/object/verdict";
import { failingWebhookIn, type KubeSummary } from "@/lib/kinds/watch/kube-summary";

/** A pod that has crashed is well again only once it has stayed up for this long. */
const STAYS_UP_MS = 60_000;

export interface HealthOptions {
  origin: Origin;
  /** How long a state that is normal in a rollout may last without progress. */
  graceMs: number;
  /** By default cluster nodes and APIServices page, and nothing else does. */
  page?: boolean;
  labelsFrom?: readonly string[];
}

interface Followed {
  object: KubeSummary;
  verdict: Verdict;
  /** What is wrong with it, once that counts. */
  trouble?: Trouble;
  /** How much longer it has to get well by itself. Only time that was observed counts. */
  graceLeftMs: number;
  /** How much longer `trouble` stands although it is no longer seen. */
  holdMs: number;
}

/** Gives time to the verdicts on one watch's objects. Of a healthy object it keeps next to nothing. */
export class ObjectHealth {
  private readonly followed = new Map<string, Followed>();
  /** The version of each node and workload that was last seen healthy. */
  private readonly wasHealthy = new Map<string, string>();
  /** When the latest run that succeeded was made, by CronJob. */
  private readonly lastSuccess = new Map<string, string>();

  constructor(private readonly options: HealthOptions) {}

  get isCalm(): boolean {
    return this.followed.size === 0;
  }

  /** One that was `raised` before Watchglass last stopped has had its grace. */
  put(key: string, object: KubeSummary, now: number, raised = false): void {
    const verdict = judgeObject(object);
    const known = this.followed.get(key);
    const before = known?.object.uid === object.uid ? known : undefined;
    if (verdict.is === "healthy") this.noteHealthy(key, object);

    if (verdict.is === "failing") {
      const holdMs = verdict.recurs ? Math.min(STAYS_UP_MS, this.options.graceMs) : 0;
      this.followed.set(key, { object, verdict, trouble: verdict.trouble, graceLeftMs: 0, holdMs });
      return;
    }
    const holdMs = object.deletedAt === undefined ? (before?.holdMs ?? 0) : 0;
    const isUndecided = holdMs > 0 || (verdict.is === "passing" && verdict.outdated);
    const trouble = isUndecided ? before?.trouble : undefined;
    if (verdict.is !== "passing" || !verdict.overdue) {
      if (trouble) this.followed.set(key, { object, verdict, trouble, graceLeftMs: 0, holdMs });
      else this.followed.delete(key);
      return;
    }
    const isDue =
      (raised && !known) || (verdict.onlyAtFirst && this.wasHealthy.get(key) === versionOf(object));
    const graceLeftMs = isDue ? 0 : this.graceOf(object, verdict, before, now);
    const entry = { object, verdict, trouble, graceLeftMs, holdMs };
    this.followed.set(key, entry);
    this.advance(key, entry, 0);
  }

  delete(key: string): void {
    this.followed.delete(key);
    this.wasHealthy.delete(key);
  }

  /** Lets observed time pass. */
  elapse(ms: number): void {
    for (const [key, entry] of this.followed) this.advance(key, entry, ms);
  }

  unhealthy(): UnhealthyObject[] {
    return [...this.followed].flatMap(([key, { object, trouble }]) =>
      trouble && !this.isSuperseded(key, object) ? this.toRow(key, object, trouble) : [],
    );
  }

  private advance(key: string, entry: Followed, ms: number): void {
    const { verdict } = entry;
    if (verdict.is === "failing") return;
    entry.graceLeftMs -= ms;
    entry.holdMs -= ms;
    if (entry.holdMs > 0) return;
    if (verdict.is !== "passing" || !verdict.overdue) this.followed.delete(key);
    else if (entry.graceLeftMs <= 0) entry.trouble = verdict.overdue;
    else if (!verdict.outdated) entry.trouble = undefined;
  }

  /** Progress starts the grace period again. */
  private graceOf(
    object: KubeSummary,
    verdict: Passing,
    before: Followed | undefined,
    now: number,
  ) {
    const wholeMs = Math.min(this.options.graceMs, verdict.mostMs ?? Infinity);
    const lastedMs = Math.max(0, now - Date.parse(verdict.since ?? "") || 0);
    const goesOn = before && before.holdMs <= 0 && stepOf(before) === stepOf({ object, verdict });
    return Math.min(wholeMs - lastedMs, goesOn ? before.graceLeftMs : Infinity);
  }

  private noteHealthy(key: string, object: KubeSummary): void {
    if (object.replicas ?? isKind(object, "Node")) this.wasHealthy.set(key, versionOf(object));
    const cronJob = cronJobOf(key, object);
    const { createdAt = "" } = object;
    if (cronJob && createdAt > (this.lastSuccess.get(cronJob) ?? "")) {
      this.lastSuccess.set(cronJob, createdAt);
    }
  }

  /** A CronJob keeps a failed run for reference, long after later ones have succeeded. */
  private isSuperseded(key: string, job: KubeSummary): boolean {
    return (this.lastSuccess.get(cronJobOf(key, job) ?? "") ?? "") > (job.createdAt ?? "");
  }

  private toRow(key: string, object: KubeSummary, trouble: Trouble): UnhealthyObject {
    const { origin, page, labelsFrom = [] } = this.options;
    const { kind, node } = object;
    const { condition, problem = "object_unhealthy", ...words } = trouble;
    const isNode = isKind(object, "Node");
    return {
      ...origin,
      ...words,
      id: objectId({ cluster: origin.cluster, kind, key }),
      kind,
      key,
      problem,
      pages: (page ?? (isNode || isKind(object, "APIService"))) && !(isNode && isLeaving(object)),
      labels: takeLabels(object.labels, labelsFrom),
      owners: ownersOf(key, object),
      node,
      webhook: failingWebhookIn(trouble.message),
      managed: isManaged(object),
    };
  }
}

function versionOf({ uid, generation, replicas }: KubeSummary): string {
  return [uid, generation, replicas?.desired].join();
}

/** Changes when an object gets further, and not when its pods merely come and go. */
function stepOf({ object, verdict }: Pick<Followed, "object" | "verdict">): string {
  if (verdict.is === "passing" && verdict.outdated) return `at ${object.observedGeneration ?? 0}`;
  // A node that is down is no better for being cordoned or deleted.
  if (isKind(object, "Node")) return String(find(object, "Ready", "True") !== undefined);
  return [versionOf(object), object.replicas?.updated, object.phase, object.deletedAt].join();
}

/** A Deployment names each ReplicaSet after itself and a hash, which its pods have as a label. */
export function ownersOf(
  key: string,
  { owners = [], labels }: KubeSummary,
): UnhealthyObject["owners"] {
  // A static pod's owner is its node.
  const owner = owners.find(({ kind }) => kind !== "Node");
  if (!owner) return undefined;
  const nearest = { kind: owner.kind, key: key.slice(0, key.indexOf("/") + 1) + owner.name };
  const suffix = `-${labels?.["pod-template-hash"] ?? ""}`;
  if (owner.kind !== "ReplicaSet" || !owner.name.endsWith(suffix)) return [nearest];
  return [nearest, { kind: "Deployment", key: nearest.key.slice(0, -suffix.length) }];
}

function cronJobOf(key: string, object: KubeSummary): string | undefined {
  if (!isKind(object, "Job")) return undefined;
  return ownersOf(key, object)?.find(({ kind }) => kind === "CronJob")?.key;
}
