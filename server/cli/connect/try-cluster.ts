import { memberName } from "@/lib/kinds/cluster/karmada-view";
import { MEMBERS_WATCH, type ClusterConfig } from "../../config/config";
import { MemberCredentials } from "@/server/sources/karmada/member-credentials";
import { MEMBERS, readMember, type MemberAccess } from "@/server/sources/karmada/read-member";
import type { KubeApi } from "@/server/sources/kubernetes/api";
import { kubeApiWith } from "@/server/sources/kubernetes/create-kube-api";
import { CredentialStore } from "@/server/sources/kubernetes/credentials/credential-store";
import { messageOf } from "@/server/util/errors";
import { Refused } from "@/server/sources/watch/source";
import { attempt, failure, type Outcome, type Result } from "./outcome";
import { tryProbe } from "./try-probe";
import { missingRule, trySelection } from "./try-selection";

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
  const outcomes = await Promise.all([
    attempt(`cluster ${name}`, signal, (signal) => tryProbe(api, probe.timeout, signal)),
    ...config.watch.map((watch) =>
      attempt(`watch ${name}/${watch.id}`, signal, (signal) => trySelection(api, watch, signal)),
    ),
    config.karmada ? tryMembers(config, api, isDenied, signal) : Promise.resolve([]),
  ]);
  api.close();
  return outcomes.flat();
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
