import { z } from "zod";
import { staticChecksSchema } from "./upstream-schema";
import type { Checks } from "./config";
import { isRecord, valueAt } from "./data-path";

const checksJson = z.toJSONSchema(staticChecksSchema, { io: "input" });
delete checksJson.$schema;

/**
 * APISIX's `checks`, or just the keys of its `active` block. A union would report a fault in either
 * form as "invalid input", so the form is chosen first.
 */
export const defaultCheck: z.ZodType<Checks> = z
  .unknown()
  .meta({ anyOf: [checksJson, valueAt(checksJson, ["properties", "active"])] })
  .transform((value, context) => {
    const bare = !(isRecord(value) && ("active" in value || "passive" in value));
    const { data, error } = staticChecksSchema.safeParse(bare ? { active: value } : value);
    if (data?.active) return data;
    if (!error) context.addIssue("needs an active block: a passive check sends no probes");
    for (const issue of error?.issues ?? []) {
      context.addIssue({ ...issue, path: issue.path.slice(bare ? 1 : 0) });
    }
    return z.NEVER;
  });
