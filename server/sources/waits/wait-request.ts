import { z } from "zod";
import { GoalError, parseGoals, type Goal } from "@/lib/kinds/wait/parse-goals";
import { splitKey } from "@/lib/kinds/wait/split-key";
import { WAIT_LIMITS } from "@/lib/kinds/wait/wait";
import { duration } from "@/server/config/duration";
import { Refusal } from "@/server/util/errors";
import { words } from "@/server/api/query";
import { isAllowedPath } from "./allowed-fields";
import { NAMESPACE, OBJECT_NAME } from "./names";

const KEY_RULE = "must be namespace/name, or the name alone for an object with no namespace";
const FOR_RULE = `must be a --for form such as condition=Ready, or a list of 1 to ${WAIT_LIMITS.goals}`;

export const waitRequest = z.strictObject({
  watch: z.string("is required: the id of a Kubernetes watch in /api/v1/state"),
  key: z.string(KEY_RULE).refine((key) => {
    const { namespace, name } = splitKey(key);
    return OBJECT_NAME.test(name) && (namespace === undefined || NAMESPACE.test(namespace));
  }, KEY_RULE),
  for: z.preprocess(
    (texts) => (typeof texts === "string" ? [texts] : texts),
    z
      .array(words(WAIT_LIMITS.goalLength), FOR_RULE)
      .min(1, FOR_RULE)
      .max(WAIT_LIMITS.goals, FOR_RULE),
  ),
  timeout: duration(0, WAIT_LIMITS.timeout).prefault("30s"),
});
export type WaitRequest = z.infer<typeof waitRequest>;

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
