import { rm } from "node:fs/promises";
import type { Side } from "@/lib/protocol/lab";
import { splitKey } from "@/lib/kinds/wait/split-key";
import { onAbort } from "@/server/util/signals";
import { namespace } from "@/lab/demo/manifests";
import { sideUsers, sourcesOf } from "@/lab/demo/world";
import type { Stage } from "../scenario";
import { Admin, deployments } from "./admin";
import { startCountingProxy, type CountingProxy } from "./counting-proxy";
import { NaiveClient } from "./naive-client";
import { ClientLog, type Actions } from "./client-log";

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
