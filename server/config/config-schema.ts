import { z } from "zod";
import { isLoopback } from "../util/address";
import { alertsSchema } from "./alerts-schema";
import { authSchema } from "./auth-schema";
import { clusterSchema } from "./cluster-schema";
import type { Config } from "./config";
import { valueAt } from "./data-path";
import { duration } from "./duration";
import { acrossKeys, listOf, optional, postgresUrl, unique, type Complain } from "./fields";
import { apisixFileSchema, etcdSchema, namesKnownClusters } from "./etcd-schema";
import { pathField, type Surroundings } from "./paths";
import { defaultCheck, probesSchema } from "./probes-schema";
import { isHost, serverSchema } from "./server-schema";
import { namesKnownSites, sitesSchema } from "./sites-schema";
import { staticUpstreamSchema } from "./upstream-schema";

export const EXPOSED_RULE =
  "is not a loopback address, and anyone who can reach it could read all that Watchglass shows. " +
  "Set auth.mode in the config file: token, oidc or proxy for a sign-in, or none to accept that";

const fieldPaths = listOf(
  z.string().min(1, "must be the path of a field, such as spec.host"),
).default([]);

export function configSchema(surroundings: Surroundings): z.ZodType<Config> {
  const history = z.strictObject({
    dir: pathField(surroundings).prefault("data"),
    retention: duration(1000, "100y").prefault("14d"),
    maxSize: byteSize.prefault("2GiB"),
    postgres: optional(postgresUrl),
  });
  return z
    .strictObject({
      server: serverSchema.prefault({}),
      auth: authSchema.optional(),
      history: history.prefault({}),
      probes: probesSchema.prefault({}),
      changes: z.strictObject({ show: fieldPaths, hide: fieldPaths }).prefault({}),
      defaultCheck: defaultCheck.optional(),
      sites: sitesSchema,
      etcd: z.array(etcdSchema(surroundings)).check(unique("name")).default([]),
      apisixFiles: z.array(apisixFileSchema(surroundings)).check(unique("name")).default([]),
      upstreams: z.array(staticUpstreamSchema).check(unique("id")).default([]),
      clusters: z.array(clusterSchema(surroundings)).check(unique("name")).default([]),
      alerts: alertsSchema.optional(),
    })
    .check(
      acrossKeys(notExposedByAccident),
      acrossKeys(oneDefaultCheck),
      acrossKeys(memberNamesAreFree),
      acrossKeys(namesKnownClusters),
      acrossKeys(namesKnownSites),
      acrossKeys(fileNamesAreFree),
    )
    .transform(({ probes, defaultCheck, ...rest }) => ({
      probes: { ...probes, defaultCheck: probes.defaultCheck ?? defaultCheck },
      ...rest,
    }));
}

function oneDefaultCheck(config: Record<string, unknown>, complain: Complain): void {
  if (config.defaultCheck && valueAt(config, ["probes", "defaultCheck"])) {
    complain(["defaultCheck"], "means the same as probes.defaultCheck, so set only one of them");
  }
}

function memberNamesAreFree({ clusters }: Record<string, unknown>, complain: Complain): void {
  if (!Array.isArray(clusters)) return;
  const hubs = clusters.filter((cluster) => valueAt(cluster, ["karmada"]) === true);
  clusters.forEach((cluster, index) => {
    const name = valueAt(cluster, ["name"]);
    const parent = typeof name === "string" ? /^(.+)\/[^/]+$/.exec(name)?.[1] : undefined;
    if (parent !== undefined && hubs.some((hub) => valueAt(hub, ["name"]) === parent)) {
      complain(["clusters", index, "name"], "must not be HUB/NAME, which names a Karmada member");
    }
  });
}

function fileNamesAreFree(
  { etcd, apisixFiles }: Record<string, unknown>,
  complain: Complain,
): void {
  if (!Array.isArray(etcd) || !Array.isArray(apisixFiles)) return;
  const taken = etcd.map((source) => valueAt(source, ["name"]));
  apisixFiles.forEach((source, index) => {
    const name = valueAt(source, ["name"]);
    if (name !== undefined && taken.includes(name)) {
      complain(["apisixFiles", index, "name"], "must not be the name of an etcd source");
    }
  });
}

function notExposedByAccident(config: Record<string, unknown>, complain: Complain): void {
  const host = valueAt(config, ["server", "host"]);
  const exposed = typeof host === "string" && isHost(host) && !isLoopback(host);
  if (exposed && valueAt(config, ["auth", "mode"]) === undefined) {
    complain(["server", "host"], EXPOSED_RULE);
  }
}

const SIZE = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?)?b?$/i;
const MIN_BYTES = 1024 ** 2;
const SIZE_RULE = "must be a size, such as 500MB or 2GiB";

/** `MB` counts in thousands and `MiB` in 1024s. The `B` may be left out, as in Kubernetes. */
function parseSize(text: string): number | undefined {
  const [, amount, prefix, binary] = SIZE.exec(text) ?? [];
  const power = prefix ? "kmgt".indexOf(prefix.toLowerCase()) + 1 : 0;
  const bytes = Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
  return Number.isSafeInteger(bytes) ? bytes : undefined;
}

const byteSize = z.union([z.string(), z.number()], SIZE_RULE).transform((value, context) => {
  const bytes = parseSize(String(value).trim());
  if (bytes !== undefined && bytes >= MIN_BYTES) return bytes;
  context.addIssue(bytes === undefined ? SIZE_RULE : "must be at least 1MiB");
  return z.NEVER;
});
