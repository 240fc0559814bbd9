import { routingLabels } from "../core/ownership";
import { sameLabels } from "../model/labels";
import { faultsOf } from "../core/health";
import { problemIdOf } from "../core/problems";
import type { State } from "../core/state";
import { unsure, type Ending } from "../model/alert-rule";
import { isoTime } from "../model/fields";
import { alertId, type Alert } from "./alert";
import { effectsIn } from "./causes";
import { ruleFor, ruleOf } from "./rules";

/** A longer step means that Watchglass was stalled or asleep, and saw nothing meanwhile. */
export const LONGEST_STEP_MS = 5000;
/** A pending alert that cannot be judged for so long is forgotten. Nobody was told of it. */
const DOUBT_MS = 10 * 60_000;

export interface Debounce {
  fireAfter: number;
  resolveAfter: number;
}

type Seen = Omit<Alert, "since" | "firstSeen" | "firedAt" | "doubt" | "ended">;

/** What the state says of one alert. */
export type Judgement = Ending | { is: "failing"; seen: Seen };

interface Tracked {
  alert: Alert;
  /** The last judgement, and for how long it has been the same. */
  was?: Judgement["is"];
  sameMs: number;
  /** How long it has been seen failing. Doubt pauses this, and does not reset it. */
  failedMs: number;
}

/** Turns judgements of the moment into alerts, which are slow to fire and slow to end. */
export class Tracker {
  private readonly tracked = new Map<string, Tracked>();
  private last: number | undefined;

  /** `firing` is what an earlier run left. It stands until it is seen to be over. */
  constructor(firing: readonly Alert[] = []) {
    for (const alert of firing) this.tracked.set(alertId(alert), { alert, sameMs: 0, failedMs: 0 });
  }

  /** Pending and firing. An alert that changes is replaced, never changed in place. */
  alerts(): Alert[] {
    return Array.from(this.tracked.values(), ({ alert }) => alert);
  }

  /** Judges every subject once. Gives the alerts that have ended, and whether anything changed. */
  advance(state: State, now: number, debounce: Debounce): { ended: Alert[]; changed: boolean } {
    const stepMs = Math.min(now - (this.last ?? now), LONGEST_STEP_MS);
    this.last = now;
    const failing = failingIn(state, now);
    let changed = this.open(failing, state, now);
    const ended: Alert[] = [];

    for (const [id, tracked] of this.tracked) {
      const { alert } = tracked;
      const judgement = failing.get(id) ?? ruleOf(alert.kind).ending(alert.subject, state);
      const isSame = judgement.is === tracked.was;
      tracked.was = judgement.is;
      tracked.sameMs = isSame ? tracked.sameMs + stepMs : 0;
      if (isSame && judgement.is === "failing") tracked.failedMs += stepMs;

      const next = follow(tracked, judgement, now, debounce);
      changed ||= next !== alert;
      if (next?.ended) ended.push(next);
      if (next && !next.ended) tracked.alert = next;
      else this.tracked.delete(id);
    }
    return { ended, changed };
  }

  /** Cuts short the wait of a pending alert. */
  fire(id: string, now: number): void {
    const tracked = this.tracked.get(id);
    if (tracked) tracked.alert = { ...tracked.alert, firedAt: isoTime(now) };
  }

  private open(failing: ReadonlyMap<string, Judgement>, state: State, now: number): boolean {
    const before = this.tracked.size;
    for (const [id, judgement] of failing) {
      if (judgement.is !== "failing" || this.tracked.has(id)) continue;
      const { seen } = judgement;
      const firstSeen = ruleOf(seen.kind).firstSeen?.(seen.subject, state);
      const alert = { ...seen, since: isoTime(now), ...(firstSeen && { firstSeen }) };
      this.tracked.set(id, { alert, sameMs: 0, failedMs: 0 });
    }
    return this.tracked.size > before;
  }
}

/** The faults that page, by the id of their alert. */
export function failingIn(state: State, now: number): Map<string, Judgement> {
  const failing = new Map<string, Judgement>();
  const effects = effectsIn(state);
  for (const fault of faultsOf(state)) {
    const rule = ruleFor(fault.kind);
    if (!rule || fault.pages === false) continue;
    const { subject, name, reason, shared, affects, owner } = fault;
    const problem = problemIdOf(fault);
    const node = shared && affects ? { address: shared, upstream: affects.name } : undefined;
    const explains = effects.get(problem);
    const whose = { labels: owner && routingLabels(owner), runbook: owner?.runbook };
    const seen = { kind: rule.kind, subject, name, reason, problem, node, explains, ...whose };
    const excuse = rule.excuse?.(subject, state, now);
    failing.set(alertId(seen), excuse === undefined ? { is: "failing", seen } : unsure(excuse));
  }
  return failing;
}

/** The alert after a judgement, or nothing if it is dropped without ever having fired. */
function follow(
  { alert, sameMs, failedMs }: Tracked,
  judgement: Judgement,
  now: number,
  { fireAfter, resolveAfter }: Debounce,
): Alert | undefined {
  if (judgement.is === "failing") {
    const firedAt = alert.firedAt ?? (failedMs >= fireAfter ? isoTime(now) : undefined);
    const { node, labels, ...seen } = judgement.seen;
    const cause = alert.cause ?? (firedAt && seen.reason);
    // Its name says all that `node` does, and is quicker to compare.
    const isSameNode = alert.node && alert.name === seen.name;
    return amend(alert, {
      ...seen,
      ...(!isSameNode && { node }),
      ...(!sameLabels(labels, alert.labels) && { labels }),
      firedAt,
      cause,
      doubt: undefined,
    });
  }
  if (judgement.is === "unsure") {
    const isForgotten = !alert.firedAt && sameMs >= DOUBT_MS;
    return isForgotten ? undefined : amend(alert, { doubt: judgement.why });
  }
  if (!alert.firedAt) return undefined;

  const { how, why } =
    judgement.is === "well"
      ? ({ how: "recovered", why: "it has recovered" } as const)
      : ({ how: "removed", why: judgement.why } as const);
  // One look is never enough: a reload takes a source away for an instant.
  if (sameMs === 0 || sameMs < resolveAfter) {
    return amend(alert, { doubt: `${why}, and resolves if that lasts` });
  }
  // The last error is often only that of the restart which mended it.
  const reason = alert.cause ?? alert.reason;
  return { ...alert, reason, doubt: undefined, ended: { at: isoTime(now - sameMs), how, why } };
}

function amend(alert: Alert, change: Partial<Alert>): Alert {
  const isSame = Object.entries(change).every(([key, to]) => alert[key as keyof Alert] === to);
  return isSame ? alert : { ...alert, ...change };
}
