import { rm } from "node:fs/promises";
import { z } from "zod";
import type { LabApiServer } from "@/lab/api-server";
import { deploymentManifest, deploymentStatus, namespace } from "@/lab/demo/manifests";
import { sideUsers, sourcesOf } from "@/lab/demo/world";
import { sendCall, type KubeCall } from "@/lab/kube-call";
import { splitKey } from "@/lib/kinds/wait/split-key";
import type { Side } from "@/lib/protocol/lab";
import { onAbort } from "@/server/util/signals";
import type { Stage } from "../scenario";
import { ClientLog, type Actions } from "./client-log";
import { startCountingProxy, type CountingProxy } from "./counting-proxy";
import { NaiveClient } from "./naive-client";

export const sides = ["naive", "ours"] as const;
/** The demo's own `prod-us` reads as an admin, whom RBAC cannot refuse. This is the same server. */
const CLUSTER = "prod-us-reader";
const RESOURCE = "deployments.apps";
export const WATCH = `${CLUSTER}/${RESOURCE}`;

export interface Setup extends Record<Side, ClientLog> {
  admin: Admin;
  proxy: CountingProxy;
  client: NaiveClient;
  actions: Actions;
}

/** Leaves both sides watching the shop's deployments through one proxy, each as its own user. */
export async function setUp(stage: Stage): Promise<Setup> {
  const { world, signal } = stage;
  const { api } = world.us;
  const logs = { naive: new ClientLog(), ours: new ClientLog() };
  const admin = new Admin(api, stage);
  await admin.grant();
  const proxy = await startProxy(stage, logs);

  const client = new NaiveClient({
    url: proxy.url + deployments,
    ca: api.authority.cert,
    token: tokenOf("naive", stage),
    onError: (message) => logs.naive.complained(message),
    signal,
  });
  void client.watch(({ metadata }) => logs.naive.delivered(metadata.resourceVersion));
  await startOurWatch(stage, proxy, logs.ours);
  await untilBothWatch(stage, proxy);
  return { ...logs, admin, proxy, client, actions: {} };
}

/** Until each side has a watch open: on this object, or else on the whole collection. */
export async function untilBothWatch({ until }: Stage, proxy: CountingProxy, name?: string) {
  const isWatching = (side: Side) =>
    proxy.watches().some(({ user, object }) => user === sideUsers[side] && object === name);
  await until(`both sides to watch ${name ?? "the deployments"}`, () => sides.every(isWatching));
}

function startProxy({ world, teardown, tally }: Stage, logs: Record<Side, ClientLog>) {
  const chart = (side: Side) =>
    tally(side, "Requests for deployments", { GET: "busy", Watch: "ok", "403": "bad" });
  const charts = { naive: chart("naive"), ours: chart("ours") };
  const labels = { read: "GET", watch: "Watch", refused: "403" } as const;
  return teardown.keep(
    startCountingProxy(world.us.api, (exchange) => {
      const side = sides.find((each) => sideUsers[each] === exchange.user);
      // Discovery and readiness probes have no counterpart in the model.
      if (!side || !exchange.path.startsWith(deployments)) return;
      logs[side].asked(exchange);
      charts[side](labels[exchange.kind]);
    }),
  );
}

async function startOurWatch(stage: Stage, proxy: CountingProxy, log: ClientLog) {
  const { world, watchglass, teardown, signal } = stage;
  const unsubscribe = watchglass.subscribe((events) => {
    for (const event of events) {
      if (!("watch" in event) || event.watch !== WATCH) continue;
      if (event.type === "object.changed") log.delivered(event.revision);
      if (event.type === "watch.status" && event.error) log.complained(event.error);
      if (event.type === "wait.ended") log.waitEnded(splitKey(event.key).name, event.outcome);
    }
  });
  onAbort(signal, unsubscribe);

  const kubeconfig = world.us.api.kubeconfig({ server: proxy.url, token: tokenOf("ours", stage) });
  teardown.add(() => rm(kubeconfig, { force: true }));
  const usual = sourcesOf(world);
  const reader = { name: CLUSTER, kubeconfig, watch: [{ resource: RESOURCE, namespace }] };
  // Taking the watch away also ends any wait that was started from it.
  teardown.add(() => watchglass.reload(usual));
  await watchglass.reload({ ...usual, clusters: [...usual.clusters, reader] });
}

function tokenOf(side: Side, { world }: Stage): string {
  const token = world.us.api.tokens[sideUsers[side]];
  if (token === undefined) throw new Error(`${world.us.name} has no user ${sideUsers[side]}`);
  return token;
}

const deployments = `/apis/apps/v1/namespaces/${namespace}/deployments`;
const apiGroup = "rbac.authorization.k8s.io";
const ROLE = "deployment-reader";
const ANSWER_MS = 20_000;

const written = z.object({ metadata: z.object({ resourceVersion: z.string() }) });

/** The lab's own writes, which go straight to the API server. The teardown deletes what they made. */
class Admin {
  /** How to delete each, by its kind and name. */
  private readonly made = new Map<string, KubeCall>();

  constructor(
    private readonly api: LabApiServer,
    private readonly stage: Pick<Stage, "teardown" | "until">,
  ) {
    stage.teardown.add(() => Promise.all([...this.made.keys()].map((key) => this.remove(key))));
  }

  /** It has no status, so it is not Available. */
  async createDeployment(name: string): Promise<void> {
    const manifest = deploymentManifest({ name, replicas: 1 }, 0);
    await this.create(
      `deployment/${name}`,
      ({ apps }) => apps.createNamespacedDeployment(namespace, manifest),
      ({ apps }) => apps.deleteNamespacedDeployment(name, namespace),
    );
  }

  async makeAvailable(name: string): Promise<void> {
    const status = deploymentStatus({ name, replicas: 1 }, 1, 1);
    await this.send(({ apps }) => apps.patchNamespacedDeploymentStatus(name, namespace, status));
  }

  /** Gives the resource version of the change. */
  async scale(name: string, replicas: number): Promise<string> {
    const answer = await this.send(({ apps }) =>
      apps.patchNamespacedDeployment(name, namespace, { spec: { replicas } }),
    );
    return written.parse(answer).metadata.resourceVersion;
  }

  deleteDeployment(name: string): Promise<void> {
    return this.remove(`deployment/${name}`);
  }

  /** Lets both sides read deployments. */
  async grant(): Promise<void> {
    const metadata = { name: ROLE };
    const rule = {
      apiGroups: ["apps"],
      resources: ["deployments"],
      verbs: ["get", "list", "watch"],
    };
    const subjects = Object.values(sideUsers).map((name) => ({ apiGroup, kind: "User", name }));
    const roleRef = { apiGroup, kind: "Role", name: ROLE };
    await this.create(
      "role",
      ({ rbac }) => rbac.createNamespacedRole(namespace, { metadata, rules: [rule] }),
      ({ rbac }) => rbac.deleteNamespacedRole(ROLE, namespace),
    );
    await this.create(
      "binding",
      ({ rbac }) => rbac.createNamespacedRoleBinding(namespace, { metadata, roleRef, subjects }),
      ({ rbac }) => rbac.deleteNamespacedRoleBinding(ROLE, namespace),
    );
    await this.untilAnswerIs(200);
  }

  async revoke(): Promise<void> {
    await this.remove("binding");
    await this.remove("role");
    await this.untilAnswerIs(403);
  }

  /** The authorizer learns of a change a moment after it is written. */
  private async untilAnswerIs(expected: number): Promise<void> {
    const token = this.api.tokens[sideUsers.ours];
    await this.stage.until(`RBAC to answer ${expected}`, async () => {
      const options = { token, signal: AbortSignal.timeout(ANSWER_MS) };
      const { status } = await this.api.request("GET", deployments, undefined, options);
      return status === expected;
    });
  }

  private async create(key: string, create: KubeCall, remove: KubeCall): Promise<void> {
    this.made.set(key, remove);
    await this.send(create);
  }

  private async remove(key: string): Promise<void> {
    const remove = this.made.get(key);
    if (remove) await this.send(remove);
    this.made.delete(key);
  }

  /** A stop does not abort a write, which could then land after the teardown. */
  private async send(call: KubeCall): Promise<unknown> {
    const { method, path, status, body } = await sendCall(
      this.api,
      call,
      AbortSignal.timeout(ANSWER_MS),
    );
    if (status < 300 || (method === "DELETE" && status === 404)) return body;
    throw new Error(`${method} ${path} was refused: ${JSON.stringify(body)}`);
  }
}
