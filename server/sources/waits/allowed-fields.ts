import { z } from "zod";
import type { Operand, Step } from "@/lib/kinds/wait/parse-path";
import { GoalError, parseGoals, type Goal } from "@/lib/kinds/wait/parse-goals";
import { conditionsOf } from "@/lib/kinds/watch/kube-summary";
import { Refusal } from "@/server/util/errors";
import { allowed } from "../kubernetes/summarise-object";

/**
 * All that a wait on the server's credentials is given of an object. Neither its verdict nor its
 * words can then tell anything about the rest, whatever was asked.
 */
export function allowedFields(object: object): object {
  const { status, ...rest } = allowed.parse(object);
  return { ...rest, status: { ...status, conditions: conditionsOf(status?.conditions) } };
}

/** Whether the steps lead to one allow-listed value, and filter by nothing else on the way. */
export function isAllowedPath(steps: readonly Step[], schema: z.core.SomeType = allowed): boolean {
  if (schema instanceof z.ZodCatch || schema instanceof z.ZodOptional) {
    return isAllowedPath(steps, schema.unwrap());
  }
  const [step, ...rest] = steps;
  if (!step) return schema instanceof z.ZodString || schema instanceof z.ZodNumber;

  if (step.kind === "field") {
    if (schema instanceof z.ZodRecord) return isAllowedPath(rest, schema.valueType);
    const shape: z.ZodRawShape = schema instanceof z.ZodObject ? schema.shape : {};
    const field = Object.hasOwn(shape, step.name) ? shape[step.name] : undefined;
    return field !== undefined && isAllowedPath(rest, field);
  }
  // Each of these multiplies the work that a short path can ask of the server.
  if (step.kind === "descend" || step.kind === "union") return false;
  if (step.kind === "wildcard" && schema instanceof z.ZodRecord) {
    return isAllowedPath(rest, schema.valueType);
  }
  if (!(schema instanceof z.ZodArray) || !isAllowedPath(rest, schema.element)) return false;
  if (step.kind !== "filter") return true;
  const isAllowed = (operand?: Operand) =>
    !Array.isArray(operand) || isAllowedPath(operand, schema.element);
  return isAllowed(step.left) && isAllowed(step.test?.right);
}

/** The goals, unless one cannot be read or would test what the server may not show. */
export function allowedGoals(texts: readonly string[]): Goal[] {
  const goals = readGoals(texts);
  for (const goal of goals) {
    if (goal.kind !== "jsonpath" || isAllowedPath(goal.steps)) continue;
    throw new Refusal(
      "invalid",
      `${goal.path} is not a value on the allow-list. A wait on the server can test an object's ` +
        "identity, labels, owners, generation, phase, conditions, replica counts and images; " +
        "`watchglass wait` runs on your own credentials, and can test any field",
    );
  }
  return goals;
}

function readGoals(texts: readonly string[]): Goal[] {
  try {
    return parseGoals(texts);
  } catch (error) {
    throw error instanceof GoalError ? new Refusal("invalid", error.message) : error;
  }
}
