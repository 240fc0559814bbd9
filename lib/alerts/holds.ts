import { groupBy } from "../util/group-by";
import { alertId, type Alert, type HeldBack, type Routed } from "./alert";
import type { Cause } from "./causes";
import { isAsSevere } from "./rules";
import { LONGEST_STEP_MS } from "./tracker";

/** A watch may wait 10 s before it tries again, and must then connect. */
const LEAST_GRACE_MS = 15_000;

/** Nodes that die together are seen to within this time. */
const TOGETHER_MS = 15_000;

/** How things stand with one receiver. */
export interface Audience {
  name: string;
  /** Whether it is of the receiver's kinds, labels and severity. */
  takes: (alert: Routed) => boolean;
  /** Whether the receiver turns down messages of its kind. */
  refuses: (alert: Routed) => boolean;
  /** Whether a message has left for it, and whether one has yet to arrive. */
  hasHeard: (alert: Routed) => boolean;
  isOwed: (alert: Routed) => boolean;
}

interface Review {
  alerts: readonly Alert[];
  causesOf: (problem: string | undefined) => Cause[];
  audiences: readonly Audience[];
  isSilenced: (alert: Routed) => boolean;
  fireAfter: number;
  groupWait: number;
}

interface Hold {
  held: HeldBack;
  /** With its labels, which are not kept over a restart. */
  cause?: Routed;
  /** Once its cause has gone: for how much longer it must be seen failing before it is sent. */
  leftMs?: number;
}

/** Decides which alerts are held back from which receivers, because those are told of the cause. */
export class Holds {
  /** By alert. A pending alert has them too, since its cause may end just before it fires. */
  private holds: Map<string, Hold[]>;
  private last: number | undefined;

  constructor(stored: readonly { alert: Alert; held?: HeldBack[] }[] = []) {
    this.holds = new Map(
      stored.map(({ alert, held = [] }) => [alertId(alert), held.map((each) => ({ held: each }))]),
    );
  }

  of(alert: Routed): HeldBack[] {
    return (this.holds.get(alertId(alert)) ?? []).map(({ held }) => held);
  }

  /** Gives the ids of the pending alerts that must fire now, so that no page is late or split. */
  review(review: Review, now: number): Set<string> {
    const { alerts, audiences, causesOf, isSilenced } = review;
    const stepMs = Math.min(now - (this.last ?? now), LONGEST_STEP_MS);
    this.last = now;
    const byId = new Map(alerts.map((alert) => [alertId(alert), alert]));
    const early = new Set<string>();
    const holds = new Map<string, Hold[]>();

    for (const audience of audiences) {
      const isTold = (cause: Routed) =>
        audience.takes(cause) && !isSilenced(cause) && !audience.refuses(cause);
      const taken = alerts.filter(audience.takes);
      const byProblem = groupBy(
        taken.filter((alert) => isFailing(alert) && isTold(alert)),
        ({ problem }) => problem,
      );
      const leaders = new Map(
        Array.from(byProblem, ([problem, same]) => [problem, leadersOf(same, audience)]),
      );
      const holderOf = holdersAmong(byId, isTold);

      for (const alert of taken.filter((each) => !audience.hasHeard(each))) {
        const id = alertId(alert);
        const { told, isLeaving } = (isFailing(alert) && leaders.get(alert.problem)) || {};
        if (isLeaving && !alert.firedAt) early.add(id);

        const cause = holderOf(alert, causesOf(alert.problem)) ?? told;
        let hold: Hold | undefined;
        if (cause) {
          const { kind, subject, name } = cause;
          const tracked = byId.get(alertId(cause));
          const standsIn = alert.firedAt && !isSilenced(alert) && !("comingSince" in cause);
          if (standsIn && !tracked?.firedAt) early.add(alertId(cause));
          const is = tracked?.firedAt || standsIn ? "firing" : "coming";
          hold = { held: { receiver: audience.name, by: { kind, subject, name, is } }, cause };
        } else {
          const before = this.holds.get(id)?.find(({ held }) => held.receiver === audience.name);
          hold = before && lapse(before, alert, { ...review, isTold, now, stepMs });
        }
        if (hold) holds.set(id, [...(holds.get(id) ?? []), hold]);
      }
    }
    this.holds = holds;
    return early;
  }
}

function isFailing({ doubt }: Alert): boolean {
  return doubt === undefined;
}

/** The alerts of one problem go in one message. Those that miss it have nothing to add. */
function leadersOf(same: readonly Alert[], { hasHeard, isOwed }: Audience) {
  return {
    told: same.find((alert) => hasHeard(alert) && !isOwed(alert)),
    isLeaving: same.some(isOwed),
  };
}

/**
 * Gives a function that finds the surest of the causes that a receiver would be told of. An address
 * that thousands of upstreams share is as many causes of each, so a list is gone through only once.
 */
function holdersAmong(alerts: ReadonlyMap<string, Alert>, isTold: (cause: Routed) => boolean) {
  function sift(all: Cause[], kind: string) {
    const causes = all.filter((cause) => isAsSevere(cause.kind, kind) && isTold(cause));
    const standing = causes.filter(({ comingSince }) => comingSince === undefined);
    const pending = standing.flatMap((cause) => {
      const alert = alerts.get(alertId(cause));
      return alert && isFailing(alert) ? { cause, since: Date.parse(alert.since) } : [];
    });
    const sure =
      standing.find((cause) => alerts.get(alertId(cause))?.firedAt) ??
      pending.find(({ cause }) => !cause.isWhole)?.cause;
    const [whole] = pending.sort((a, b) => a.since - b.since);
    return { sure, whole, coming: causes.filter(({ comingSince }) => comingSince !== undefined) };
  }
  const sifted = new Map<Cause[], Record<string, ReturnType<typeof sift>>>();
  return ({ kind, since }: Alert, causes: Cause[]): Cause | undefined => {
    const byKind = sifted.get(causes) ?? {};
    sifted.set(causes, byKind);
    const { sure, whole, coming } = (byKind[kind] ??= sift(causes, kind));
    // A node that died long before the rest must not cut short the wait of its upstream's page.
    if (!sure && whole && whole.since - Date.parse(since) <= TOGETHER_MS) return whole.cause;
    // One that began later did not cause it, and a cause that comes and goes would hold it for ever.
    return sure ?? coming.find(({ comingSince = Infinity }) => comingSince <= Date.parse(since));
  };
}

interface Lapse extends Pick<Review, "fireAfter" | "groupWait"> {
  isTold: (cause: Routed) => boolean;
  now: number;
  stepMs: number;
}

/** A hold that nothing supports any more ends once its alert is seen to fail by itself. */
function lapse({ held, cause, leftMs }: Hold, alert: Alert, context: Lapse): Hold | undefined {
  const { isTold, now, stepMs, fireAfter, groupWait } = context;
  let left = Math.max(fireAfter, LEAST_GRACE_MS);
  if (!isTold(cause ?? { ...held.by, labels: alert.labels })) left = 0;
  else if (leftMs !== undefined) left = leftMs - (isFailing(alert) ? stepMs : 0);
  else if (held.by.is === "coming") {
    // Nobody has been paged, so it keeps its own time, unless that has passed.
    if (!alert.firedAt) return undefined;
    const dueInMs = Date.parse(alert.firedAt) + groupWait - now;
    if (dueInMs > -stepMs) left = dueInMs;
  }
  if (left <= 0 && isFailing(alert)) return undefined;
  return { held: { ...held, by: { ...held.by, is: "gone" } }, cause, leftMs: left };
}
