import { z } from "zod";
import type { ApisixFileConfig, EtcdConfig } from "./config";
import { valueAt } from "./data-path";
import { duration } from "./duration";
import {
  acrossKeys,
  listOf,
  matching,
  nonEmptyText,
  oneOrMore,
  optional,
  text,
  toggle,
  type Complain,
} from "./fields";
import { gatewayList } from "./gateway-schema";
import { ownerShape } from "./owner-schema";
import { pathField, readableFileField, type Surroundings } from "./paths";
import { defaultCheck } from "./probes-schema";
import { siteField } from "./sites-schema";

const ENDPOINT = /^(?:(https?):\/\/)?([\w.-]+|\[[\da-f:.]+\])(?::(\d+))?\/?$/i;
const ENDPOINT_RULE = "must be host:port, with or without http:// or https://, and with no path";

const endpoint = z.string(ENDPOINT_RULE).transform((value, context) => {
  const [, scheme, host, port = "2379"] = ENDPOINT.exec(value.trim()) ?? [];
  // A URL would take a port on its own, 2379, for the address 0.0.9.75.
  if (host && /\D/.test(host) && Number(port) > 0 && URL.canParse(`http://${host}:${port}`)) {
    return { scheme: scheme?.toLowerCase(), address: `${host}:${Number(port)}` };
  }
  context.addIssue(
    value.includes("@")
      ? "must not hold credentials: set username and password in the config file"
      : ENDPOINT_RULE,
  );
  return z.NEVER;
});

const METRICS_RULE = "must be a URL of --listen-metrics-urls, such as http://10.0.0.1:2381";

const metricsUrl = z.string(METRICS_RULE).transform((value, context) => {
  const [, scheme = "http", host, port] =
    ENDPOINT.exec(value.trim().replace(/\/(metrics|health)\/?$/, "")) ?? [];
  const url = `${scheme.toLowerCase()}://${host ?? ""}:${Number(port ?? 2381)}`;
  if (host && /\D/.test(host) && Number(port) !== 0 && URL.canParse(url)) return url;
  context.addIssue(value.includes("@") ? "must not hold credentials" : METRICS_RULE);
  return z.NEVER;
});

const serverName = matching(
  /^[\w.-]+$/,
  "must be a name in etcd's certificate, with no scheme or port",
);

const name = matching(/^[^/\p{Cc}]+$/u, 'must not be empty or contain "/"').refine(
  (value) => value !== "static",
  'must not be "static", which names the upstreams of the config file',
);

export function etcdSchema(surroundings: Surroundings): z.ZodType<EtcdConfig> {
  const file = optional(readableFileField(surroundings));
  return z
    .strictObject({
      name,
      endpoints: oneOrMore(endpoint, ",").optional(),
      metrics: oneOrMore(metricsUrl, ",").optional(),
      cluster: optional(nonEmptyText),
      prefix: text.optional(),
      layout: z.enum(["apisix", "raw"]).default("apisix"),
      probe: toggle.default(true),
      site: siteField,
      audit: duration(100).prefault("5m"),
      username: optional(text),
      password: optional(text),
      tls: z
        .strictObject({ ca: file, cert: file, key: file, sni: optional(serverName) })
        .check(together("cert", "key"))
        .optional(),
      gateways: gatewayList,
      ...ownerShape,
      fronts: listOf(text).optional(),
      defaultCheck: defaultCheck.optional(),
    })
    .check(
      together("username", "password"),
      acrossKeys(hasAddress),
      acrossKeys(oneScheme),
      acrossKeys(apisixOnly),
    )
    .meta({ if: { required: ["metrics"] }, else: { required: ["endpoints"] } })
    .transform(({ endpoints = [], metrics, prefix, ...source }) => {
      const scheme =
        endpoints.find((each) => each.scheme)?.scheme ?? (source.tls ? "https" : "http");
      return {
        ...source,
        ...(metrics && { metrics: [...new Set(metrics)] }),
        endpoints: [...new Set(endpoints.map(({ address }) => `${scheme}://${address}`))],
        // Without the slash, /apisix would also match the keys of /apisix-staging.
        prefix:
          source.layout === "raw" ? (prefix ?? "") : (prefix ?? "/apisix").replace(/\/*$/, "/"),
      };
    });
}

/** The file need not exist yet: like an etcd that is down, it does not stop the start. */
export function apisixFileSchema(surroundings: Surroundings): z.ZodType<ApisixFileConfig> {
  return z.strictObject({
    name,
    file: pathField(surroundings),
    ...ownerShape,
    probe: toggle.default(true),
    site: siteField,
    gateways: gatewayList,
    defaultCheck: defaultCheck.optional(),
  });
}

function together(one: string, other: string) {
  return acrossKeys((value, complain) => {
    if (value[one] && !value[other]) complain([other], `is required with ${one}`);
    if (value[other] && !value[one]) complain([one], `is required with ${other}`);
  });
}

/** With metrics alone nothing is watched, and a key about the watch would do nothing. */
function hasAddress(source: Record<string, unknown>, complain: Complain): void {
  if (source.endpoints !== undefined) return;
  if (source.metrics === undefined) {
    complain(["endpoints"], "is required, unless the etcd is given by its metrics alone");
    return;
  }
  for (const key of ["prefix", "username", "gateways", "defaultCheck", "site"]) {
    const value = source[key];
    const isSet = Array.isArray(value) ? value.length > 0 : value !== undefined;
    if (isSet) complain([key], "needs endpoints, since no key is read through metrics");
  }
}

function apisixOnly(source: Record<string, unknown>, complain: Complain): void {
  if (source.layout !== "raw") return;
  const rule = "needs layout: apisix, since the raw layout has no upstreams";
  if (Array.isArray(source.gateways) && source.gateways.length > 0) complain(["gateways"], rule);
  for (const key of ["defaultCheck", "site"]) if (source[key]) complain([key], rule);
}

function oneScheme({ endpoints, tls }: Record<string, unknown>, complain: Complain): void {
  if (!Array.isArray(endpoints)) return;
  const schemes = endpoints.map((each) => valueAt(each, ["scheme"]));
  if (!schemes.includes("http")) return;
  if (schemes.includes("https")) complain(["endpoints"], "must not mix http:// and https://");
  else if (tls) complain(["endpoints"], "must not be http:// when tls is set");
}

/** A Karmada member is named HUB/NAME, and is not known until its hub is watched. */
export function namesKnownClusters(config: Record<string, unknown>, complain: Complain): void {
  const { etcd, clusters } = config;
  if (!Array.isArray(etcd)) return;
  const listed: unknown[] = Array.isArray(clusters) ? clusters : [];
  const isKnown = (wanted: string) =>
    listed.some((cluster) => {
      const name = valueAt(cluster, ["name"]);
      const isHub = valueAt(cluster, ["karmada"]) === true;
      return name === wanted || (isHub && name === wanted.replace(/\/[^/]+$/, ""));
    });
  etcd.forEach((source, index) => {
    for (const key of ["cluster", "fronts"]) {
      const named = [valueAt(source, [key])].flat().filter((name) => typeof name === "string");
      if (!named.every(isKnown))
        complain(["etcd", index, key], "must be the name of one of the clusters");
    }
  });
}
