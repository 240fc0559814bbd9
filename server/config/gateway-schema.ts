import { z } from "zod";
import type { GatewayConfig } from "./config";
import { duration } from "./duration";
import { listOf, optional } from "./fields";

const ADDRESS = /^(https?:\/\/)?([\w.-]*[a-z.][\w.-]*|\[[\da-f:.]+\])(:\d+)?(\/[^\s?#@]*)?$/i;
const CONTROL_RULE = "must be the address of a Control API, such as http://127.0.0.1:9090";
const METRICS_PATH = "/apisix/prometheus/metrics";
const METRICS_RULE = `must be the address of APISIX's metrics, such as http://127.0.0.1:9091${METRICS_PATH}`;
const VERSION_RULE = "must be a version of APISIX, such as 3.9.1";

/** With a scheme it is a URL, whose port is the scheme's. A bare host gets APISIX's own port. */
function toUrl(value: string, ownPort: number, rule: string, context: z.RefinementCtx) {
  const [matched, scheme, host, port, path = ""] = ADDRESS.exec(value.trim()) ?? [];
  const url = `${scheme ?? "http://"}${host ?? ""}${port ?? (scheme ? "" : `:${ownPort}`)}${path}`;
  if (matched && URL.canParse(url) && new URL(url).port !== "0") return new URL(url);
  context.addIssue(value.includes("@") ? "must not hold credentials" : rule);
  return undefined;
}

function controlUrl(value: string, context: z.RefinementCtx): string {
  const url = toUrl(value, 9090, CONTROL_RULE, context);
  return url?.href.replace(/(\/v1\/healthcheck)?\/*$/, "") ?? z.NEVER;
}

function metricsUrl(value: string, context: z.RefinementCtx): string {
  const url = toUrl(value, 9091, METRICS_RULE, context);
  if (!url) return z.NEVER;
  // Those paths of the Control API break live traffic on older APISIX.
  if (/\/v1\/(route|upstream|service)/.test(url.pathname)) context.addIssue(METRICS_RULE);
  return url.pathname === "/" ? url.origin + METRICS_PATH : url.href;
}

const version = z.union([z.string(), z.number()], VERSION_RULE).transform((value, context) => {
  const [, digits] = /^v?(\d+\.\d+(?:\.\d+)?)(?:-[\w.-]+)?$/.exec(String(value).trim()) ?? [];
  if (typeof value === "number" && /\.\d$/.test(String(value))) {
    context.addIssue(`must be in quotes, since YAML reads ${value}0 and ${value} as one number`);
  } else if (digits === undefined) context.addIssue(VERSION_RULE);
  return digits ?? z.NEVER;
});

const gateway = z
  .preprocess(
    (value, context) =>
      typeof value === "string" ? { control: controlUrl(value, context) } : value,
    z.strictObject(
      {
        control: z.string(CONTROL_RULE).transform(controlUrl),
        metrics: optional(z.string(METRICS_RULE).transform(metricsUrl)),
        staleAfter: duration(1000).prefault("30s"),
        version: optional(version),
      },
      { error: ({ code }) => (code === "invalid_type" ? CONTROL_RULE : undefined) },
    ),
  )
  .meta({ type: ["object", "string"] });

/** Each is the URL of a Control API, or a map that says more. Of two alike, the later counts. */
export const gatewayList = listOf<GatewayConfig>(gateway)
  .default([])
  .overwrite((all) => [...new Map(all.map((each) => [each.control, each])).values()]);
