import { conditionsOf, MAX_MESSAGE } from "../watch/kube-summary";
import { fieldOf, select } from "./json-path";
import { judgeRollout } from "./judge-rollout";
import type { Goal } from "./parse-goals";
import { unlessOutdated, type Verdict } from "./verdict";

type GoalOf<Kind> = Extract<Goal, { kind: Kind }>;

/** Judges an object that exists, and that has its `kind`. */
export function judgeGoal(goal: Goal, object: unknown): Verdict {
  switch (goal.kind) {
    case "create":
      return { state: "met", seen: "it exists" };
    case "delete": {
      const isGoing = fieldOf(object, "metadata", "deletionTimestamp") !== undefined;
      return { state: "pending", seen: isGoing ? "it is being deleted" : "it exists" };
    }
    case "rollout":
      return judgeRollout(object);
    case "condition":
      return judgeCondition(goal, object);
    case "jsonpath":
      return judgePath(goal, object);
  }
}

function judgeCondition(goal: GoalOf<"condition">, object: unknown): Verdict {
  const conditions = conditionsOf(fieldOf(object, "status", "conditions"));
  const found = conditions.find(({ type }) => type.toLowerCase() === goal.type.toLowerCase());
  if (!found) {
    const others = conditions.map(({ type }) => type).join(", ");
    return {
      state: "pending",
      seen: `it has no condition ${goal.type}${others && `, only ${others}`}`,
    };
  }
  const { type, status, reason, message, observedGeneration } = found;
  const why = [reason, message].filter(Boolean).join(": ");
  const state = status.toLowerCase() === goal.status.toLowerCase() ? "met" : "pending";
  const observed = observedGeneration ?? fieldOf(object, "status", "observedGeneration");
  const seen = `${type} is ${status}${why && ` (${why})`}`;
  return unlessOutdated({ state, seen }, object, observed);
}

function judgePath({ path, steps, value: wanted }: GoalOf<"jsonpath">, object: unknown): Verdict {
  const [match, ...others] = select(object, steps);
  if (!match) return { state: "pending", seen: `${path} is not set` };
  if (others.length > 0) return { state: "failed", seen: `${path} matches more than one value` };

  const { value, parents } = match;
  const text = textOf(value);
  if (text === undefined && wanted !== undefined) {
    return { state: "failed", seen: `${path} is an object or a list, which equals no value` };
  }
  const state = wanted === undefined || text?.trim() === wanted ? "met" : "pending";
  // A command's output often ends up in a CI log.
  const shown = fieldOf(object, "kind") === "Secret" ? undefined : text?.slice(0, MAX_MESSAGE);
  const seen = `${path} is ${shown === undefined ? "set" : JSON.stringify(shown)}`;

  // kubectl skips this for paths, so `{.status.updatedReplicas}=3` passes before a rollout begins.
  const [first] = steps;
  const isStatus = first?.kind === "field" && first.name === "status";
  const observed = parents
    .map((parent) => fieldOf(parent, "observedGeneration"))
    .findLast((generation) => typeof generation === "number");
  return isStatus ? unlessOutdated({ state, seen }, object, observed) : { state, seen };
}

function textOf(value: unknown): string | undefined {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  return typeof value === "string" ? value : undefined;
}
