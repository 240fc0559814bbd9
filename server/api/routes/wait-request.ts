import { z } from "zod";
import { splitKey } from "@/lib/kinds/wait/split-key";
import { WAIT_LIMITS } from "@/lib/kinds/wait/wait";
import { duration } from "@/server/config/duration";
import { words } from "../query";
import { NAMESPACE, OBJECT_NAME } from "@/server/sources/waits/run-wait";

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
