import { isIPv6 } from "node:net";
import { z } from "zod";
import { hostPattern, splitAddress } from "../util/address";
import { optional, webUrl } from "./fields";
import { siteField } from "./sites-schema";

// No message here quotes a value: they reach events, and a value may be a secret.

function whole(min: number, max: number) {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.int({ error }).min(min, { error }).max(max, { error });
}

function seconds(min: number) {
  const error = `must be a number of seconds, ${min} or more`;
  return z.number({ error }).min(min, { error });
}

function oneOf<const Values extends readonly [string, ...string[]]>(...values: Values) {
  return z.enum(values, { error: `must be one of ${values.join(", ")}` });
}

function isEmptyTable(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length === 0;
}

/** Lua has one empty table, and writes it as `{}` even where a list belongs. */
export function list<Item extends z.ZodType>(item: Item) {
  const items = z.array(item, { error: "must be a list" });
  return z.preprocess((value) => (isEmptyTable(value) ? [] : value), items);
}

export const text = z.string({ error: "must be text" });

/** APISIX takes 1 and "1" for the same id. */
export const id = z
  .union([text.min(1, { error: "must not be empty" }), z.number()], {
    error: "must be text or a number",
  })
  .transform(String);

const port = whole(1, 65_535);
const countRule = { error: "must be a whole number, 0 or more" };
const count = z.int(countRule).min(0, countRule);
const hostRule = "must be a host name or an IP address";
const nodeHost = text.refine(
  (host) => hostPattern.test(host) || isIPv6(host.replace(/^\[(.*)\]$/, "$1")),
  { error: hostRule },
);
/** Sent as the Host header, so it may carry a port. */
const hostHeader = text.regex(/^[\w.*:[\]-]+$/, { error: hostRule });
const nodesRule =
  'must map addresses to weights, as in { "10.0.0.1:80": 1 }, or be a list of { host, port, weight }';
const addressRule = 'must be "host" or "host:port" with a port from 1 to 65535, as in "[::1]:80"';

type ObjectOf = <Shape extends z.ZodRawShape>(
  shape: Shape,
) => z.ZodType<z.output<z.ZodObject<Shape>>>;

const mapRule = {
  error: (issue: { code: string }) => (issue.code === "invalid_type" ? "must be a map" : undefined),
};

/** Unknown keys pass, and are dropped: what is not named cannot leak. `[]` is an empty map. */
export const tolerant: ObjectOf = (shape) =>
  z.preprocess((value) => (isEmptyTable(value) ? {} : value), z.object(shape, mapRule));
const strict: ObjectOf = (shape) => z.strictObject(shape, mapRule);

/** Real APISIX keys that have no bearing on a probe. */
function unused<const Key extends string>(...keys: Key[]) {
  const entries = keys.map((key) => [key, z.unknown().optional()]);
  return Object.fromEntries(entries) as Record<Key, z.ZodOptional<z.ZodUnknown>>;
}

/** A union would report a fault in either form as "invalid input", so the form is chosen first. */
function nodesSchema(object: ObjectOf, address: z.ZodString) {
  const nodeMap = z.record(address, count, {
    error: (issue) => (issue.code === "invalid_key" ? addressRule : nodesRule),
  });
  const nodeList = z.array(
    object({
      host: nodeHost,
      port: port.optional(),
      weight: count,
      priority: z.int({ error: "must be a whole number" }).optional(),
      ...unused("metadata"),
    }),
  );
  return z.unknown().transform((value, context) => {
    const result = (Array.isArray(value) ? nodeList : nodeMap).safeParse(value);
    if (result.success) return result.data;
    for (const issue of result.error.issues) context.addIssue({ ...issue });
    return z.NEVER;
  });
}

function checksSchema(object: ObjectOf) {
  const type = oneOf("http", "https", "tcp").optional();
  const statuses = list(whole(200, 599)).optional();
  const outcomes = (threshold: z.ZodOptional<z.ZodInt>) => ({
    healthy: { http_statuses: statuses, successes: threshold },
    unhealthy: {
      http_statuses: statuses,
      http_failures: threshold,
      tcp_failures: threshold,
      timeouts: threshold,
    },
  });
  const active = outcomes(whole(1, 254).optional());
  const passive = outcomes(whole(0, 254).optional());
  // APISIX takes whole seconds only. Our own config may ask for less.
  const interval = seconds(0.01).optional();

  return object({
    active: object({
      type,
      timeout: seconds(0).optional(),
      concurrency: count.optional(),
      host: hostHeader.optional(),
      port: port.optional(),
      http_path: text.optional(),
      http_method: text
        .regex(/^[A-Z]+$/, { error: "must be an HTTP method in capitals, such as GET" })
        .optional(),
      http_req_body: text.optional(),
      req_headers: list(text).optional(),
      https_verify_certificate: z.boolean({ error: "must be true or false" }).optional(),
      healthy: object({ interval, ...active.healthy }).optional(),
      unhealthy: object({ interval, ...active.unhealthy }).optional(),
    }).optional(),
    passive: object({
      type,
      healthy: object(passive.healthy).optional(),
      unhealthy: object(passive.unhealthy).optional(),
    }).optional(),
  });
}

function upstreamShape(object: ObjectOf, address: z.ZodString) {
  return {
    name: text.optional(),
    type: text.optional(),
    scheme: oneOf("http", "https", "grpc", "grpcs", "tcp", "tls", "udp", "kafka").optional(),
    pass_host: oneOf("pass", "node", "rewrite").optional(),
    upstream_host: hostHeader.optional(),
    nodes: nodesSchema(object, address).optional(),
    service_name: text.optional(),
    discovery_type: text.optional(),
    checks: checksSchema(object).optional(),
    retries: count.optional(),
    labels: z.unknown().optional(),
  };
}

function hasNodes(upstream: { nodes?: unknown; service_name?: string; discovery_type?: string }) {
  const discovered = upstream.service_name !== undefined && upstream.discovery_type !== undefined;
  return upstream.nodes !== undefined || discovered;
}

const nodesRequired = {
  path: ["nodes"],
  error: "is required, unless service_name and discovery_type are set",
};

/** An upstream as APISIX stores it. The gateway takes any text as a key of `nodes`. */
export const upstreamSchema = tolerant(upstreamShape(tolerant, text)).refine(
  hasNodes,
  nodesRequired,
);
export type ApisixUpstream = z.infer<typeof upstreamSchema>;
export type ActiveCheck = NonNullable<NonNullable<ApisixUpstream["checks"]>["active"]>;

/** An upstream inside a plugin, whose settings are secret: only what a probe needs is kept. */
export const splitUpstreamSchema = upstreamSchema.transform(
  ({ nodes = [], scheme, pass_host, upstream_host, checks }): ApisixUpstream => ({
    nodes,
    scheme,
    pass_host,
    upstream_host,
    checks,
  }),
);

const address = text.refine((key) => splitAddress(key) !== undefined);

const staticShape = {
  id,
  runbook: optional(webUrl),
  ...upstreamShape(strict, address),
  ...unused("desc", "create_time", "update_time", "discovery_args"),
  ...unused("timeout", "retry_timeout", "hash_on", "key", "keepalive_pool", "tls"),
};

/** Every key that an upstream may have in APISIX 3.18. */
export const UPSTREAM_KEYS: ReadonlySet<string> = new Set(Object.keys(staticShape));

/** An upstream in the config file, where an unknown key is a typo. */
export const staticUpstreamSchema = strict({ ...staticShape, site: siteField }).refine(
  hasNodes,
  nodesRequired,
);
export type StaticUpstream = z.infer<typeof staticUpstreamSchema>;
export const staticChecksSchema = checksSchema(strict);
