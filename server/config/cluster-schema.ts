import { delimiter } from "node:path";
import { z } from "zod";
import { MEMBERS_WATCH, type ClusterConfig, type WatchConfig } from "./config";
import { valueAt } from "./data-path";
import { duration } from "./duration";
import {
  acrossKeys,
  listOf,
  matching,
  nonEmptyText,
  oneOrMore,
  optional,
  toggle,
  unique,
  type Complain,
} from "./fields";
import { ownerShape } from "./owner-schema";
import { pathField, resolvePath, type Surroundings } from "./paths";

const watch: z.ZodType<WatchConfig> = z
  .strictObject({
    id: optional(matching(/^[^/\p{Cc}]+$/u, 'must not contain "/"')),
    resource: matching(
      /^[a-z\d][a-z\d.-]*$/i,
      "must be one resource type as kubectl takes it; an object's name goes in name",
    ),
    namespace: optional(
      matching(
        /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/,
        'must be lower-case letters, digits and "-"; leave it out for all namespaces',
      ),
    ),
    name: optional(matching(/^[^/%\p{Cc}]+$/u, 'must be an object\'s name, without "/" or "%"')),
    labelSelector: optional(nonEmptyText),
    fieldSelector: optional(nonEmptyText),
    page: optional(toggle),
  })
  .transform(({ id, ...rest }) => ({ id: id ?? rest.resource, ...rest }));

/** Credentials are sent to it, so never in the clear. */
const apiServer = nonEmptyText.transform((address, context) => {
  const url = URL.parse(address.includes("://") ? address : `https://${address}`);
  if (url?.protocol === "https:" && url.href === `${url.origin}/`) return url.origin;
  const message = "must be an https:// address with no path or user, such as https://10.0.1.1:6443";
  context.addIssue({ code: "custom", message });
  return z.NEVER;
});

const probe = z.strictObject({
  interval: duration(100).prefault("5s"),
  timeout: duration(100).prefault("5s"),
  failureThreshold: duration(0).prefault("30s"),
  successThreshold: duration(0).prefault("30s"),
});

export function clusterSchema(surroundings: Surroundings): z.ZodType<ClusterConfig> {
  return z
    .strictObject({
      name: nonEmptyText,
      kubeconfig: optional(oneOrMore(pathField(surroundings), delimiter)),
      context: optional(nonEmptyText),
      inCluster: toggle.default(false),
      audit: duration(100).prefault("5m"),
      probe: probe.prefault({}),
      ...ownerShape,
      karmada: toggle.default(false),
      builtInWatches: toggle.default(true),
      apiServers: listOf(apiServer)
        .refine((all) => new Set(all).size === all.length, "must not name an address twice")
        .default([]),
      grace: duration(0).prefault("5m"),
      eventMessages: toggle.default(true),
      watch: z.array(watch).check(unique("id", "resource")).default([]),
    })
    .check(acrossKeys(oneWayIn), acrossKeys(membersWatchIsFree))
    .transform((cluster) =>
      cluster.inCluster || cluster.kubeconfig
        ? cluster
        : { ...cluster, kubeconfig: defaultKubeconfig(surroundings) },
    );
}

function oneWayIn(cluster: Record<string, unknown>, complain: Complain): void {
  if (cluster.inCluster === true && (cluster.kubeconfig ?? cluster.context) !== undefined) {
    complain(["inCluster"], "must not be true when kubeconfig or context is set");
  }
}

function membersWatchIsFree({ karmada, watch }: Record<string, unknown>, complain: Complain): void {
  if (karmada !== true || !Array.isArray(watch)) return;
  const index = watch.findIndex((each) => valueAt(each, ["id"]) === MEMBERS_WATCH);
  if (index !== -1) complain(["watch", index, "id"], "is taken by the watch that karmada adds");
}

/** As for kubectl, `KUBECONFIG` is relative to the working directory and not to the config. */
export function defaultKubeconfig({ env }: Surroundings): string[] {
  const listed = (env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const files = listed.length > 0 ? listed : ["~/.kube/config"];
  return files.map((file) => resolvePath(file, { dir: process.cwd(), env }));
}
