import { z } from "zod";
import {
  id,
  list,
  splitUpstreamSchema,
  text,
  tolerant,
  upstreamSchema,
  type ApisixUpstream,
} from "@/server/config/upstream-schema";
import { valueAt } from "@/server/config/data-path";
import { parseJson } from "@/server/util/parse";
import { answering, answeringPlugins } from "./answering-plugins";
import { rejectionOf, type Rejection } from "./rejections";
import { unknownCheckKeys } from "./unknown-check-keys";

/** The kinds that bear on where traffic goes. Nothing is kept of any other value. */
const KINDS = [
  "upstreams",
  "routes",
  "stream_routes",
  "services",
  "plugin_configs",
  "global_rules",
] as const;
export type Kind = (typeof KINDS)[number];

export interface Location {
  kind: Kind;
  /** The key without its prefix, as in `routes/7`. */
  path: string;
}

const number = z.number({ error: "must be a number" });

const trafficSplit = tolerant({
  _meta: tolerant({ disable: z.unknown().optional(), filter: z.unknown().optional() }).optional(),
  disable: z.unknown().optional(),
  rules: list(
    tolerant({
      match: list(tolerant({})).optional(),
      weighted_upstreams: list(
        tolerant({
          upstream_id: id.optional(),
          upstream: splitUpstreamSchema.optional(),
          weight: number.optional(),
        }),
      ).optional(),
    }),
  ).optional(),
});

function readPlugins(all: Record<string, unknown>) {
  const isOn = (name: string) =>
    name in all && !valueAt(all[name], ["disable"]) && !valueAt(all[name], ["_meta", "disable"]);
  const instances = isOn("ai-proxy-multi") && valueAt(all["ai-proxy-multi"], ["instances"]);
  return {
    names: Object.keys(all),
    "traffic-split": all["traffic-split"],
    answering: answeringPlugins(all),
    hasChecks: Array.isArray(instances) && instances.some((each) => valueAt(each, ["checks"])),
  };
}

/** A plugin's settings are secret. Only the names are kept, and where they send traffic. */
const plugins = z.preprocess(
  (value) => (isTable(value) ? readPlugins(value) : value),
  tolerant({
    names: z.array(text),
    "traffic-split": trafficSplit.optional(),
    answering: z.record(z.string(), answering),
    hasChecks: z.boolean(),
  }),
);

/** Routes, stream routes, services and plugin configs: each has some of these keys. */
const holderSchema = tolerant({
  name: text.optional(),
  labels: z.unknown().optional(),
  uri: text.optional(),
  uris: list(text).optional(),
  host: text.optional(),
  hosts: list(text).optional(),
  methods: list(text).optional(),
  sni: text.optional(),
  server_port: number.optional(),
  priority: number.optional(),
  status: z.literal([0, 1], { error: "must be 0 or 1" }).optional(),
  upstream: upstreamSchema.optional(),
  upstream_id: id.optional(),
  service_id: id.optional(),
  plugin_config_id: id.optional(),
  plugins: plugins.optional(),
  /** Lua that runs in place of plugins. Only that there is some is kept. */
  script: z.unknown().transform(Boolean).optional(),
});

/** An object of any kind. Under `upstreams`, it has nothing but `upstream`. */
export type ApisixObject = z.infer<typeof holderSchema>;

/** What can still be read of a value that is invalid: each field that is sound by itself. */
function outlineOf(kind: Kind, json: unknown): ApisixObject | undefined {
  if (kind === "upstreams" || !isTable(json)) return undefined;
  const fields = Object.entries(json).filter(([key]) => OUTLINE.includes(key));
  const sound = fields.map(([key, value]) => holderSchema.safeParse({ [key]: value }).data);
  return Object.assign("upstream" in json ? { upstream: {} } : {}, ...sound) as ApisixObject;
}

const OUTLINE = [
  ...["name", "uri", "uris", "host", "hosts", "sni", "status"],
  ...["upstream_id", "service_id", "plugin_config_id", "plugins", "script"],
];

/** A value that can be read, which is not to say that a gateway takes it. */
export interface Content {
  object: ApisixObject;
  /** The sentences about its unknown check keys. */
  unknownKeys: string[];
  rejection?: Rejection;
  /** Its upstream depends on the gateway's environment, and is left empty here. */
  hasVariables?: boolean;
}

export type Parsed =
  | ({ valid: true } & Content)
  /** `reason` never quotes the value. */
  | { valid: false; reason: string; definesUpstream: boolean; outline?: ApisixObject };

/** Undefined for other kinds, for a folder's `init_dir` marker, and for nested keys. */
export function locate(key: string, prefix: string): Location | undefined {
  if (!key.startsWith(prefix)) return undefined;
  const path = key.slice(prefix.length);
  const [folder, name, ...nested] = path.split("/");
  const kind = KINDS.find((known) => known === folder);
  return kind && name && nested.length === 0 ? { kind, path } : undefined;
}

const bareUpstream = upstreamSchema.transform((upstream: ApisixUpstream) => ({ upstream }));

/** A value is parsed for its summary as it arrives, so the store need not parse a whole list at once. */
const parsedValues = new WeakMap<Buffer, { kind: Kind; parsed: Parsed }>();

export function parseObject(kind: Kind, value: Buffer): Parsed {
  const known = parsedValues.get(value);
  if (known?.kind === kind) return known.parsed;
  const parsed = parse(kind, value);
  parsedValues.set(value, { kind, parsed });
  return parsed;
}

function parse(kind: Kind, value: Buffer): Parsed {
  const json = parseJson(value.toString());
  const definesUpstream = kind === "upstreams" || (isTable(json) && "upstream" in json);
  if (json === undefined) return { valid: false, reason: "not JSON", definesUpstream };

  const upstream = kind === "upstreams" ? json : valueAt(json, ["upstream"]);
  const hasVariables = value.includes("${{") && usesVariables(upstream);
  const blank = { name: valueAt(upstream, ["name"]), nodes: [] };
  const result =
    kind === "upstreams"
      ? bareUpstream.safeParse(hasVariables ? blank : json)
      : holderSchema.safeParse(hasVariables ? { ...(json as object), upstream: blank } : json);
  if (!result.success) {
    const outline = outlineOf(kind, json);
    return { valid: false, reason: describe(result.error), definesUpstream, outline };
  }
  if (hasVariables) return { valid: true, object: result.data, unknownKeys: [], hasVariables };
  const faults = { unknownKeys: unknownCheckKeys(upstream), rejection: rejectionOf(upstream) };
  return { valid: true, object: result.data, ...faults };
}

/** A standalone gateway fills `${{NAME}}` in from its own environment. */
function usesVariables(upstream: unknown): boolean {
  const probed = ["nodes", "checks", "scheme", "pass_host", "upstream_host", "retries"];
  return JSON.stringify(probed.map((key) => valueAt(upstream, [key]))).includes("${{");
}

/** Every entry of an object's traffic-split, with the path that names an upstream written there. */
export function splitEntries(path: string, object: ApisixObject | undefined) {
  return (object?.plugins?.["traffic-split"]?.rules ?? []).flatMap((rule, ruleIndex) =>
    (rule.weighted_upstreams ?? []).map((entry, index) => ({
      ...entry,
      path: splitPath(path, ruleIndex, index),
    })),
  );
}

/** No key has such a path, since nested keys are skipped. */
export function splitPath(holder: string, rule: number, entry: number): string {
  return `${holder}/traffic-split/${rule}.${entry}`;
}

/** Names the endpoints that the ai-proxy-multi of an object checks for itself. */
export function pluginChecksPath(holder: string): string {
  return `${holder}/ai-proxy-multi`;
}

/** The path of the key that holds what `path` names. */
export function holderOf(path: string): string {
  return path.split("/", 2).join("/");
}

function describe({ issues: [issue] }: z.ZodError): string {
  const path = (issue?.path ?? []).map((step, index, steps) =>
    // The keys of `nodes` are the only steps that come from the value.
    steps[index - 1] === "nodes" && typeof step === "string" ? "*" : String(step),
  );
  return `${path.join(".") || "the value"} ${issue?.message ?? "is not valid"}`;
}

/** Lua does not tell `[]` from `{}`. */
function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !(Array.isArray(value) && value.length > 0);
}
