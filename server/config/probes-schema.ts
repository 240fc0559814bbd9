import { z } from "zod";
import { defaultCheck } from "./default-check";
import { addressRange, listOf, matching, optional } from "./fields";

const RATE_RULE = "must be a number of probes a second, above 0";

const method = matching(/^[a-z]+$/i, "must be an HTTP method, such as POST").transform((name) =>
  name.toUpperCase(),
);

export const probesSchema = z.strictObject({
  defaultCheck: defaultCheck.optional(),
  maxRate: optional(
    z
      .union([z.number(), z.string()], RATE_RULE)
      .transform(Number)
      .refine((rate) => Number.isFinite(rate) && rate > 0, RATE_RULE),
  ),
  deny: listOf(addressRange).default(["169.254.0.0/16", "fe80::/10"]),
  methods: listOf(method).default(["GET", "HEAD"]),
});
