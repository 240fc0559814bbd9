import { routingLabels } from "../core/ownership";
import { faultsOf, healthOf } from "../core/health";
import { chainOf, problemIdOf, titleOf, type Problem } from "../core/problems";
import type { State } from "../core/state";
import { formatSome, uncapitalise } from "../util/format";
import { groupBy } from "../util/group-by";
import type { Alert } from "./alert";
import { ruleAfter, ruleFor } from "./rules";

/** The alert by which a problem pages. */
export interface Cause extends Pick<Alert, "kind" | "subject" | "name" | "labels"> {
  /** Set while its own threshold runs: the earliest that the trouble can have begun, in epoch ms. */
  comingSince?: number;
  /** It is no cause, but what the problem makes, as a dead node makes a dead upstream. */
  isWhole?: boolean;
}

/**
 * Gives a function that finds the alerts of all that explains a problem, the root cause first,
 * and then those of what it makes.
 */
export function causesIn(state: State): (problem: string | undefined) => Cause[] {
  const problems = problemsIn(state);
  const faults = groupBy(faultsOf(state), problemIdOf);
  const alertsOf = (id: string) =>
    (faults.get(id) ?? []).flatMap(({ kind, subject, name, owner, pages = true }): Cause[] => {
      if (!pages) return [];
      const labels = owner && routingLabels(owner);
      const rule = ruleFor(kind);
      if (rule) return [{ kind: rule.kind, subject, name, labels }];
      const next = ruleAfter(kind);
      const comingSince = next?.follows?.began(subject, state);
      return next && comingSince !== undefined
        ? [{ kind: next.kind, subject, name, labels, comingSince }]
        : [];
    });
  const wholes = groupBy(
    faultsOf(state).flatMap((whole) => whole.madeOf?.map((part) => ({ part, whole })) ?? []),
    ({ part }) => part,
  );
  const known = new Map<string, Cause[]>();
  return (problem = "") => {
    const cause = problems.get(problem)?.explainedBy ?? "";
    const key = wholes.has(problem) ? `made by ${problem}` : cause;
    const found = known.get(key) ?? [
      ...chainOf(cause, problems).reverse().flatMap(alertsOf),
      ...(wholes.get(problem) ?? [])
        .flatMap(({ whole }) => alertsOf(problemIdOf(whole)))
        .map((alert) => ({ ...alert, isWhole: true })),
    ];
    known.set(key, found);
    return found;
  };
}

/** What each cause explains, in words, by the id of its problem. */
export function effectsIn(state: State): Map<string, string> {
  const problems = problemsIn(state);
  const pairs = [...problems.values()].flatMap((effect) =>
    chainOf(effect.explainedBy ?? "", problems).map((cause) => ({ cause, effect })),
  );
  return new Map(
    Array.from(
      groupBy(pairs, ({ cause }) => cause),
      ([cause, under]) => [cause, inWords(under.map(({ effect }) => effect))],
    ),
  );
}

function inWords(effects: Problem[]): string {
  return Array.from(groupBy(effects, ({ several }) => several).values(), (alike) => {
    const title = uncapitalise(titleOf(alike));
    if (alike.length === 1) return title;
    return `${title} (${formatSome(alike.map(({ subject }) => subject).sort())})`;
  }).join("; ");
}

function problemsIn(state: State): Map<string, Problem> {
  return new Map(healthOf(state).problems.map((problem) => [problem.id, problem]));
}
