import type { State } from "@/lib/core/state";
import type { ObjectRow } from "@/lib/kinds/object/object";
import { isHeard, type Origin } from "@/lib/kinds/object/origin";
import { WARNINGS_WATCH, type Warning } from "@/lib/kinds/warning/warning";
import type { KubeEvent } from "@/lib/kinds/watch/kube-summary";
import type { FailingWebhook } from "@/lib/kinds/webhook/webhook";
import { isUnchecked } from "@/lib/kinds/cluster/built-in";
import { groupBy } from "@/lib/util/group-by";
import type { ReportContext } from "./object-reporter";

/** A controller doubles the pause between its attempts, up to 1000 s. */
const QUIET = { leastMs: 60_000, mostMs: 20 * 60_000 };
/** A webhook with one replica fails for about this long each time that it is restarted. */
const RESTART_MS = 15_000;
const MOST_BLOCKED = 20;

type Blocked = FailingWebhook["blocks"][number];

/** One report that a webhook could not be called. */
interface Failure {
  webhook: string;
  origin: Origin;
  object: Blocked;
  message?: string;
}

interface Warned extends Failure {
  firstAt: number;
  lastAt: number;
}

/**
 * Names a cluster's failing webhooks from the Warning events and conditions that quote them. Nothing
 * reports a call that works. So a failure stands while a condition quotes it, or until the controller
 * that met it has had time to try again and has not warned.
 */
export class FailingWebhooks {
  private readonly warned = new Map<string, Warned>();
  private quoting: ObjectRow[] = [];
  /** Warnings up to these times are about objects that have since got through. */
  private readonly settled = new Map<string, number>();
  /** The last failed attempt to make a pod, by workload. */
  private readonly attempts = new Map<string, { id: string; webhook?: string; lastAt: number }>();
  private readonly origin: Origin;

  constructor(
    private readonly cluster: string,
    private readonly graceMs: number,
    private readonly context: ReportContext,
  ) {
    this.origin = { cluster, builtIn: WARNINGS_WATCH };
  }

  put(
    { id, reason, object, message, ...warning }: Warning,
    { webhook, ...event }: KubeEvent,
  ): void {
    const lastAt = Date.parse(warning.lastAt);
    const firstAt = Math.min(lastAt, Date.parse(event.firstAt ?? "") || lastAt);
    if (webhook === undefined) this.warned.delete(id);
    else this.warned.set(id, { webhook, origin: this.origin, object, message, firstAt, lastAt });
    if (reason === "FailedCreate" && lastAt >= (this.attempts.get(wholeOf(object))?.lastAt ?? 0)) {
      this.attempts.set(wholeOf(object), { id, webhook, lastAt });
    }
  }

  /** Forgets the warnings that the cluster no longer holds. */
  forget(isGone: (id: string) => boolean): void {
    for (const map of [this.warned, this.settled]) {
      for (const id of map.keys()) if (isGone(id)) map.delete(id);
    }
    for (const [whole, { id }] of this.attempts) if (isGone(id)) this.attempts.delete(whole);
  }

  /** `hasListed` is for the moment between a list of Warning events and their watch turning live. */
  report(now: number, hasListed = false): void {
    const { cluster, context } = this;
    const state = context.state();
    const isLive = (origin: Origin) =>
      (hasListed && origin.watch === undefined) || isHeard(origin, state);
    // A ReplicaSet's condition keeps its first error, even once its pods fail for another reason.
    const isLatest = ({ object, webhook }: Failure) =>
      (this.attempts.get(wholeOf(object)) ?? { webhook }).webhook === webhook;
    const quoted = this.quotedIn(state, now).filter((one) => isLive(one.origin) && isLatest(one));
    const warned = isLive(this.origin) ? this.standingWarnings(now).filter(isLatest) : [];
    const failures = groupBy<Failure, string>([...quoted, ...warned], ({ webhook }) => webhook);

    const rows = [...state.webhooks.values()].filter((row) => row.cluster === cluster);
    for (const [name, all] of failures) {
      const before = rows.find((row) => row.name === name);
      const own = warned.filter(({ webhook }) => webhook === name);
      const firstAt = own.reduce(
        (at, one) => Math.min(at, one.firstAt),
        Date.parse(before?.since ?? "") || now,
      );
      const isQuoted = all.length > own.length;
      const lastAt = own.reduce((at, one) => Math.max(at, one.lastAt), isQuoted ? now : 0);
      const lasting =
        before?.lasting === true || lastAt - firstAt >= Math.min(RESTART_MS, this.graceMs);
      const [{ origin, message }] = all;
      const webhook = { ...origin, name, error: errorIn(message), blocks: blockedBy(all), lasting };
      // Its error is not compared: it may name another address or port at each attempt.
      if (before && essenceOf(before) === essenceOf(webhook)) continue;
      context.reporter.emit({ type: "webhook.failing", ...webhook, again: before !== undefined });
    }

    const own = state.clusters.get(cluster);
    const isUnwatched = own !== undefined && isUnchecked(own, WARNINGS_WATCH);
    for (const row of rows) {
      const isKnown = isLive(row) || (row.watch === undefined && isUnwatched);
      if (failures.has(row.name) || !isKnown) continue;
      context.reporter.emit({ type: "webhook.cleared", cluster, name: row.name });
    }
  }

  /** What the conditions of unhealthy objects quote. One that stops quoting settles its warnings. */
  private quotedIn({ objects }: State, now: number): Failure[] {
    const quoting = [...objects.values()].filter(
      ({ cluster, webhook, gone }) => cluster === this.cluster && webhook !== undefined && !gone,
    );
    for (const was of this.quoting) {
      if (quoting.some(({ id, webhook }) => id === was.id && webhook === was.webhook)) continue;
      for (const [id, { webhook, object }] of this.warned) {
        if (webhook === was.webhook && wholeOf(object) === wholeOf(was)) this.settled.set(id, now);
      }
    }
    this.quoting = quoting;
    return quoting.map(({ cluster, watch, builtIn, webhook = "", kind, key, message }) => ({
      webhook,
      origin: { cluster, watch, builtIn },
      object: { kind, key },
      message,
    }));
  }

  private standingWarnings(now: number): Warned[] {
    const leastMs = Math.min(QUIET.leastMs, this.graceMs);
    return [...this.warned].flatMap(([id, warned]) => {
      const { firstAt, lastAt } = warned;
      const quietMs = Math.min(QUIET.mostMs, leastMs + 2 * (lastAt - firstAt));
      return now - lastAt < quietMs && lastAt > (this.settled.get(id) ?? 0) ? warned : [];
    });
  }
}

/** A Deployment's warnings are about its ReplicaSets, which have its name and a hash. */
function wholeOf({ kind, key }: Blocked): string {
  return kind === "ReplicaSet" ? `Deployment/${key.replace(/-[^-]+$/, "")}` : `${kind}/${key}`;
}

function blockedBy(failures: Failure[]): Blocked[] {
  const blocked: Blocked[] = [];
  for (const { object } of failures) {
    if (blocked.length === MOST_BLOCKED) break;
    if (!blocked.some((whole) => wholeOf(object) === wholeOf(whole))) blocked.push(object);
  }
  return blocked;
}

function errorIn(message = ""): string | undefined {
  return /failed calling webhook \S+ (?:failed to call webhook: )?(.+)/.exec(message)?.[1];
}

function essenceOf({ watch, blocks, lasting, error }: FailingWebhook): string {
  return JSON.stringify([watch, blocks, lasting, error === undefined]);
}
