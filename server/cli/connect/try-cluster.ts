import { memberName } from "@/lib/kinds/cluster/cluster";
import { plural } from "@/lib/util/format";
import { MEMBERS_WATCH, type ClusterConfig } from "@/server/config/config";
import { MemberCredentials } from "@/server/sources/karmada/member-credentials";
import { MEMBERS, readMember, type MemberAccess } from "@/server/sources/karmada/read-member";
import type { KubeApi } from "@/server/sources/kubernetes/api";
import { builtInsOf } from "@/server/sources/kubernetes/built-in";
import { kubeApiWith } from "@/server/sources/kubernetes/create-kube-api";
import { CredentialStore } from "@/server/sources/kubernetes/credentials/credential-store";
import { forReplica } from "@/server/sources/kubernetes/credentials/replica";
import { discover, type Resource } from "@/server/sources/kubernetes/discover";
import {
  KubeSource,
  type KubeObject,
  type Selection,
} from "@/server/sources/kubernetes/kube-source";
import { askHealth, type Reply } from "@/server/sources/kubernetes/probe/ask-health";
import { observeHealth } from "@/server/sources/kubernetes/probe/observe-health";
import { nameOf } from "@/server/sources/kubernetes/probe/probe-api-servers";
import { rbacRule } from "@/server/sources/kubernetes/rbac-rule";
import { Refused, type Item } from "@/server/sources/watch/source";
import { messageOf } from "@/server/util/errors";
import { isAllowed, versionOf } from "./ask-cluster";
import { attempt, failure, tryWatch, type Outcome, type Result } from "./outcome";

const SECRETS = { root: "/api/v1", plural: "secrets", namespaced: true };

type IsDenied = (ip: string) => boolean;

export async function tryCluster(
  config: ClusterConfig,
  isDenied: IsDenied,
  signal: AbortSignal,
): Promise<Outcome[]> {
  const { name, probe } = config;
  const credentials = new CredentialStore(config, { showPluginErrors: true });
  await credentials.warmUp(signal);
  const api = kubeApiWith(credentials);
  const probing = attempt(`cluster ${name}`, signal, (signal) =>
    tryProbe(api, probe.timeout, signal),
  );
  const outcomes = await Promise.all([
    probing,
    ...config.apiServers.map((server) =>
      attempt(`API server ${name}/${nameOf(server)}`, signal, (signal) =>
        tryProbe(kubeApiWith(forReplica(credentials, server)), probe.timeout, signal),
      ),
    ),
    ...config.watch.map((watch) =>
      attempt(`watch ${name}/${watch.id}`, signal, (signal) => trySelection(api, watch, signal)),
    ),
    config.karmada ? tryMembers(config, api, isDenied, signal) : Promise.resolve([]),
    // They would only repeat what is wrong with a cluster that fails its probe.
    probing.then(({ fault }) => (fault ? [] : tryBuiltIns(config, api, signal))),
  ]);
  api.close();
  return outcomes.flat();
}

function tryBuiltIns(config: ClusterConfig, api: KubeApi, signal: AbortSignal) {
  return Promise.all(
    (config.builtInWatches ? builtInsOf(config) : []).map(async ({ id, selection }) => {
      const work = (signal: AbortSignal) => trySelection(api, selection, signal);
      return { ...(await attempt(`built-in ${config.name}/${id}`, signal, work)), optional: true };
    }),
  );
}

async function tryMembers(
  { name, probe }: ClusterConfig,
  hub: KubeApi,
  isDenied: IsDenied,
  signal: AbortSignal,
) {
  const members: Promise<Outcome>[] = [];
  const watch = await attempt(`watch ${name}/${MEMBERS_WATCH}`, signal, (limited) =>
    trySelection(hub, MEMBERS, limited, (items) => {
      for (const { key, value } of items) {
        const { access } = readMember(value);
        const work = (signal: AbortSignal) =>
          tryMember(hub, access, isDenied, probe.timeout, signal);
        members.push(attempt(`member ${memberName(name, key)}`, signal, work));
      }
    }),
  );
  return [watch, ...(await Promise.all(members))];
}

async function tryMember(
  hub: KubeApi,
  access: MemberAccess | undefined,
  isDenied: IsDenied,
  timeout: number,
  signal: AbortSignal,
): Promise<Result> {
  if (!access)
    return { detail: "has no address or no credentials: only Karmada's verdict is shown" };
  const credentials = new MemberCredentials(hub, access, isDenied);
  const api = kubeApiWith(credentials);
  try {
    await credentials.current(signal);
    return await tryProbe(api, timeout, signal);
  } catch (error) {
    if (!isForbidden(error)) return failure(error);
    const advice = missingRule(SECRETS, access.secret, ["get"]);
    return { fault: "RBAC", detail: messageOf(error), advice };
  } finally {
    api.close();
  }
}

function isForbidden(error: unknown): boolean {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause instanceof Refused && cause.reason === "permission";
}

/** One try keeps no account of stalls or shortages. */
const observer = { isOwnTrouble: () => false, lostMs: () => 0 };

async function tryProbe(api: KubeApi, timeout: number, signal: AbortSignal): Promise<Result> {
  let last: Reply | undefined;
  const observation = await observeHealth(
    async (path) => (last = await askHealth(path, { api, observer, timeout, signal })),
  );
  if (!observation) throw new Error("the probe could not be sent");
  const { observed, reason: detail, readyz } = observation;
  switch (observed) {
    case "ready":
    case "draining":
      return { detail };
    case "notReady":
      return { fault: "not ready", detail };
    case "unreachable":
      return {
        fault: last?.kind === "untrusted" || /TLS/.test(detail) ? "TLS" : "unreachable",
        detail,
      };
    case "misconfigured":
      return { fault: "kubeconfig", detail };
    case "unauthorized": {
      if (last?.kind === "denied") return { fault: "denied", detail };
      if (readyz.status !== 403) return { fault: "credentials", detail };
      const rule = "{ nonResourceURLs: [/readyz, /livez, /healthz], verbs: [get] }";
      return { fault: "RBAC", detail, advice: `missing rule in a ClusterRole: ${rule}` };
    }
  }
}

const ANSWER_MS = 8000;
const DISCOVERY_RULE =
  "missing rule in a ClusterRole: { nonResourceURLs: [/api, /api/*, /apis, /apis/*], verbs: [get] }";

/** Discovers, lists and watches. RBAC allows each of the three by itself. */
async function trySelection(
  api: KubeApi,
  selection: Selection,
  signal: AbortSignal,
  onListed?: (items: Item<KubeObject>[]) => void,
): Promise<Result> {
  const options = { signal, patienceMs: ANSWER_MS };
  let resource: Resource | undefined;
  let isListed = false;
  try {
    resource = await discover(api, selection.resource, options);
    const source = new KubeSource(api, selection);
    const dropValue = (item: Item<unknown>) => void (item.value = undefined);
    const { cursor, items } = await source.list(signal, onListed ? {} : { onRead: dropValue });
    isListed = true;
    onListed?.(items);
    await tryWatch(source, cursor, signal);
    return { detail: `listed and watched ${plural(items.length, "object")}` };
  } catch (error) {
    const result = failure(error, DISCOVERY_RULE);
    if (result.fault === "unknown resource") {
      // Resource types come and go with releases.
      const version = await versionOf(api, options);
      return { ...result, detail: result.detail + (version ? ` (Kubernetes ${version})` : "") };
    }
    if (result.fault !== "RBAC" || !resource) return result;
    if (isListed) return { ...result, advice: missingRule(resource, selection, ["watch"]) };
    // A watch cannot be tried without a list to start from.
    const { group, plural, ...scope } = scopeOf(resource, selection);
    const mayWatch = await isAllowed(
      api,
      { verb: "watch", group, resource: plural, ...scope },
      options,
    );
    return {
      ...result,
      advice: missingRule(resource, selection, mayWatch ? ["list"] : ["list", "watch"]),
    };
  }
}

type Kindless = Omit<Resource, "kind">;
type Named = Pick<Selection, "namespace" | "name">;

function scopeOf({ root, plural, namespaced }: Kindless, { namespace, name }: Named) {
  const group = /^\/apis\/([^/]+)/.exec(root)?.[1] ?? "";
  return { group, plural, name, namespace: namespaced ? namespace : undefined };
}

function missingRule(resource: Kindless, selection: Named, verbs: string[]): string {
  const scope = scopeOf(resource, selection);
  return `missing rule in ${rbacRule(scope, scope, verbs)}`;
}
