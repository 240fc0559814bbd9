import { z } from "zod";
import { conditionsOf } from "@/lib/kinds/watch/kube-summary";
import type { Step } from "@/lib/kinds/wait/json-path";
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
  if (!(schema instanceof z.ZodArray) || !isAllowedPath(rest, schema.element)) return false;
  if (step.kind === "index") return true;
  const compared = step.fields.map((name): Step => ({ kind: "field", name }));
  return isAllowedPath(compared, schema.element);
}
