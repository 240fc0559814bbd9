import { z } from "zod";
import { keptStrip } from "@/lib/model/assessment";
import { event, time } from "@/lib/model/fields";
import { counters } from "../node/node";
import { configSync } from "./config-sync";

/** `unknown` is before the first answer, and while Watchglass itself cannot ask. */
const gatewayStatus = z.enum(["unknown", "reachable", "unreachable"]);

export const verdictStatus = z.enum([
  "healthy",
  "mostly_healthy",
  "mostly_unhealthy",
  "unhealthy",
  /** Its workers answer differently, which only a gateway up to 3.2 can show. */
  "mixed",
  /** The upstream has no checks that a gateway runs. */
  "no_checks",
  /** The upstream has checks, and the gateway has not started a checker for it. */
  "not_checking",
  /** The checker runs, and this node cannot be found in it. */
  "unlisted",
]);

/** Why it has no checker, or why its verdict cannot be believed. */
const cause = z.enum(["one_node", "maybe_one_node", "plugin_config", "frozen"]).optional();

const verdict = z.strictObject({ status: verdictStatus, counters: counters.optional(), cause });
export type Verdict = z.infer<typeof verdict>;

/** The etcd source whose config it serves, and its Control API. */
const where = { source: z.string(), url: z.string() };

export const gatewayRow = z.strictObject({
  id: z.string(),
  ...where,
  status: gatewayStatus,
  since: time,
  error: z.string().optional(),
  /** Its APISIX, as configured or as it says itself. Compare it with `isUpTo`. */
  version: z.string().optional(),
  /** By `nodeKey`. Empty unless the gateway is reachable, so that no verdict is ever an old one. */
  verdicts: z.record(z.string(), verdict.extend({ since: time })),
  config: configSync.extend({ since: time }).optional(),
  strip: keptStrip,
});
export type Gateway = z.infer<typeof gatewayRow>;

const gateway = z.string();

export const gatewayEvents = [
  /** The first one of a gateway has no `from`. */
  event("gateway.status", {
    gateway,
    ...where,
    from: gatewayStatus.optional(),
    to: gatewayStatus,
    error: z.string().optional(),
  }),
  /** What one poll found changed. `gone` has the keys of nodes that are no longer configured. */
  event("gateway.verdicts", {
    gateway,
    changes: z.array(
      z.strictObject({
        upstream: z.string(),
        address: z.string(),
        from: verdictStatus.optional(),
        to: verdictStatus,
        counters: counters.optional(),
        cause,
      }),
    ),
    gone: z.array(z.string()),
  }),
  event("gateway.version", { gateway, version: z.string().optional() }),
  event("gateway.config", { gateway, ...configSync.shape }),
  /** It has looked up the service of an upstream anew, and found these nodes. */
  event("gateway.discovered", { gateway, upstream: z.string(), addresses: z.array(z.string()) }),
  event("gateway.removed", { gateway }),
] as const;

export function gatewayId({ source, url }: Pick<Gateway, "source" | "url">): string {
  return `${source}@${url}`;
}

/** Takes a gateway's URL, or its id. */
export function gatewayName({ url }: Pick<Gateway, "url">): string {
  return url.replace(/^.*?https?:\/\//, "");
}

/** Whether the gateway's checker lets traffic through to the node. */
export function isUsed(verdict: Verdict | undefined): boolean {
  const status = verdict?.status;
  return status === "healthy" || status === "mostly_healthy" || status === "mixed";
}
