import { isIP } from "node:net";
import { z } from "zod";
import { defaultCheck } from "./default-check";
import { listOf, matching, optional, text } from "./fields";

const RANGE_RULE = "must be an IP address or a CIDR range, such as 10.0.0.0/8";
const RATE_RULE = "must be a number of probes a second, above 0";

function isRange(range: string): boolean {
  const [, address = "", bits = "0"] = /^([^/%]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const family = isIP(address);
  return family !== 0 && Number(bits) <= (family === 4 ? 32 : 128);
}

const range = text.pipe(z.string().trim().refine(isRange, RANGE_RULE));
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
  deny: listOf(range).default(["169.254.0.0/16", "fe80::/10"]),
  methods: listOf(method).default(["GET", "HEAD"]),
});
