import { z } from "zod";
import type { Checks } from "./config";
import { isRecord, valueAt } from "./data-path";
import { addressRange, listOf, matching, optional } from "./fields";
import { staticChecksSchema } from "./upstream-schema";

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

export const DEFAULT_DENY = ["169.254.0.0/16", "fe80::/10"];

const RATE_RULE = "must be a number of probes a second, above 0";

const rate = z
  .union([z.number(), z.string()], RATE_RULE)
  .transform(Number)
  .refine((perSecond) => Number.isFinite(perSecond) && perSecond > 0, RATE_RULE);

const method = matching(/^[a-z]+$/i, "must be an HTTP method, such as POST").transform((name) =>
  name.toUpperCase(),
);

export const probesSchema = z.strictObject({
  defaultCheck: defaultCheck.optional(),
  maxRate: optional(rate),
  maxRatePerAddress: rate.default(100),
  deny: listOf(addressRange).default(DEFAULT_DENY),
  methods: listOf(method).default(["GET", "HEAD"]),
});
