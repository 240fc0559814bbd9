import { conditionsOf, MAX_MESSAGE } from "../watch/kube-summary";
import { why, whyNever } from "./finished";
import { fieldOf, select } from "./json-path";
import { judgeRollout } from "./judge-rollout";
import type { Goal } from "./parse-goals";
import { unlessOutdated, type Verdict } from "./verdict";

type GoalOf<Kind> = Extract<Goal, { kind: Kind }>;

interface Judging {
  /** The object's API group. The core group has none. */
  group?: string;
  ignoreGeneration?: boolean;
}

/** Judges an object that exists, and that has its `kind`. */
export function judgeGoal(goal: Goal, object: unknown, judging: Judging = {}): Verdict {
  const { observed, ...plain } = judgeAsItStands(goal, object);
  const never = plain.state === "pending" ? whyNever(goal, object, judging.group) : undefined;
  if (never) return { state: "failed", seen: `${never}, so this is final: ${plain.seen}` };

  const verdict = judging.ignoreGeneration ? plain : unlessOutdated({ ...plain, observed }, object);
  if (fieldOf(object, "metadata", "deletionTimestamp") === undefined) return verdict;
  const finalizers = fieldOf(object, "metadata", "finalizers");
  const held =
    Array.isArray(finalizers) && finalizers.length > 0 ? `, held by ${finalizers.join(", ")}` : "";
  const going = `it is being deleted (terminating${held})`;
  return { ...verdict, seen: goal.kind === "delete" ? going : `${verdict.seen}; ${going}` };
}

function judgeAsItStands(goal: Goal, object: unknown): Verdict {
  switch (goal.kind) {
    case "create":
      return { state: "met", seen: "it exists" };
    case "delete":
      return { state: "pending", seen: "it exists" };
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
  const { type, status, observedGeneration } = found;
  const state = status.toLowerCase() === goal.status.toLowerCase() ? "met" : "pending";
  const observed = observedGeneration ?? fieldOf(object, "status", "observedGeneration");
  return { state, seen: `${type} is ${status}${why(found)}`, observed };
}

function judgePath({ path, steps, value: wanted }: GoalOf<"jsonpath">, object: unknown): Verdict {
  const [match, another] = select(object, steps);
  if (!match) return { state: "pending", seen: `${path} is not set` };
  if (another) return { state: "failed", seen: `${path} matches more than one value` };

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
  const isStatus = parents.includes(fieldOf(object, "status"));
  const observed = parents
    .map((parent) => fieldOf(parent, "observedGeneration"))
    .findLast((generation) => typeof generation === "number");
  return { state, seen, observed: isStatus ? observed : undefined };
}

function textOf(value: unknown): string | undefined {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  return typeof value === "string" ? value : undefined;
}
