import { isIP } from "node:net";
import { z } from "zod";
import { staticUpstreamSchema } from "../upstreams/upstream-schema";
import { byteSize } from "./byte-size";
import { clusterSchema } from "./cluster-schema";
import type { Config } from "./config";
import { valueAt } from "./data-path";
import { defaultCheck } from "./default-check";
import { duration } from "./duration";
import { etcdSchema } from "./etcd-schema";
import {
  acrossKeys,
  isEmptyList,
  NOT_BUILT,
  notBuilt,
  text,
  unique,
  type Complain,
} from "./fields";
import { isLoopback } from "./is-loopback";
import { pathField, type Surroundings } from "./paths";
import { probesSchema } from "./probes-schema";

export const EXPOSED_RULE =
  "is not a loopback address, and anyone who can reach it could read all that Watchglass shows. " +
  "To accept that, set auth.mode to none in the config file";
const PORT_RULE = "must be a whole number from 0 (any free port) to 65535";

const isHost = (host: string) => isIP(host) !== 0 || /^[a-z\d]([\w.-]*[a-z\d])?$/i.test(host);

const server = z.strictObject({
  host: text
    .transform((host) => host.trim().replace(/^\[(.*)\]$/, "$1"))
    .refine(isHost, "must be an IP address or a host name, with no scheme or port")
    .default("127.0.0.1"),
  port: z
    .union([z.number(), z.string()], PORT_RULE)
    .refine((port) => /^\d+$/.test(String(port).trim()) && Number(port) <= 65535, PORT_RULE)
    .transform(Number)
    .default(4680),
  basePath: notBuilt("Watchglass is served only at /", (path) => path === "/"),
  frameAncestors: notBuilt("the page cannot be framed yet, so leave it empty", isEmptyList),
});

const auth = z.strictObject({
  mode: z
    .literal("none", {
      error: ({ input }) =>
        input === "token" || input === "proxy"
          ? `${input} ${NOT_BUILT}: the only mode is none`
          : "must be none",
    })
    .optional(),
  token: notBuilt("there is no authentication yet, so remove it"),
});

export function configSchema(surroundings: Surroundings): z.ZodType<Config> {
  const history = z.strictObject({
    dir: pathField(surroundings).prefault("data"),
    retention: duration(1000, "100y").prefault("14d"),
    maxSize: byteSize.prefault("2GiB"),
  });
  return z
    .strictObject({
      server: server.prefault({}),
      auth: auth.optional(),
      history: history.prefault({}),
      probes: probesSchema.prefault({}),
      defaultCheck: defaultCheck.optional(),
      etcd: z.array(etcdSchema(surroundings)).check(unique("name")).default([]),
      upstreams: z.array(staticUpstreamSchema).check(unique("id")).default([]),
      clusters: z.array(clusterSchema(surroundings)).check(unique("name")).default([]),
    })
    .check(
      acrossKeys(notExposedByAccident),
      acrossKeys(oneDefaultCheck),
      acrossKeys(memberNamesAreFree),
    )
    .transform(({ server, auth, probes, defaultCheck, ...rest }) => ({
      server: { host: server.host, port: server.port },
      auth: auth?.mode && { mode: auth.mode },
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

function notExposedByAccident(config: Record<string, unknown>, complain: Complain): void {
  const host = valueAt(config, ["server", "host"]);
  const exposed = typeof host === "string" && isHost(host) && !isLoopback(host);
  if (exposed && valueAt(config, ["auth", "mode"]) === undefined) {
    complain(["server", "host"], EXPOSED_RULE);
  }
}
