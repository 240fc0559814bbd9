import { setTimeout as sleep } from "node:timers/promises";
import { formatNumber } from "@/lib/util/format";
import { startApiServer } from "@/lab/api-server";
import { startScheduler } from "@/lab/controllers";
import type { BenchContext } from "../harness/benchmark";
import { startLastRelease, startServer } from "../harness/start-server";
import { startStore } from "./start-store";

/** By then every first list is over, and the scheduler renews its Lease. */
const WARM_UP_MS = 10_000;
const CLIENTS = ["current", "released"] as const;

/** What idle watches ask of an API server, by its audit log, beside a real scheduler's informers. */
export async function kubeRequests(context: BenchContext): Promise<void> {
  const { teardown, signal, report, quick } = context;
  const { etcd } = await startStore(context);
  const server = await startApiServer({ etcd, signal, auditLog: true, users: [...CLIENTS] });
  teardown.add(server.stop);
  await server.request("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
    metadata: { name: "watchers" },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
    subjects: CLIENTS.map((name) => ({ kind: "User", name })),
  });
  teardown.add((await startScheduler({ server, signal })).stop);
  const configOf = (client: (typeof CLIENTS)[number]) => {
    const kubeconfig = server.kubeconfig({ token: server.tokens[client] });
    const watch = [{ resource: "nodes" }, { resource: "deployments" }];
    return { clusters: [{ name: "lab", kubeconfig, watch }] };
  };
  await startLastRelease(configOf("released"), context);
  await startServer(configOf("current"), context);

  const requests = async () =>
    (await server.auditEvents()).filter(
      ({ stage, verb }) => stage === "RequestReceived" && (verb === "list" || verb === "watch"),
    );
  await sleep(WARM_UP_MS, undefined, { signal });
  const atFirst = (await requests()).length;
  const minutes = quick ? 2 : 10;
  await sleep(minutes * 60_000, undefined, { signal });
  const all = await requests();

  function rate(isMeant: (request: (typeof all)[number]) => boolean) {
    const watched = all.filter((request) => request.verb === "watch" && isMeant(request));
    const watches = new Set(watched.map(({ requestURI }) => requestURI.split("?")[0])).size;
    if (watches === 0) throw new Error("a client has opened no watch");
    const made = all.slice(atFirst).filter(isMeant);
    const lists = made.filter(({ verb }) => verb === "list").length;
    const each = made.length / minutes / watches;
    const measured = `${each.toFixed(2)} a minute for each of ${watches} (${formatNumber(made.length - lists)} watch and ${formatNumber(lists)} list requests in ${minutes} min)`;
    return { each, measured };
  }
  const released = rate(({ user }) => user.username === "released");
  const ours = (resources: RegExp) =>
    rate(({ user, requestURI }) => user.username === "current" && resources.test(requestURI));
  const configured = ours(/\/(nodes|deployments)\?/);
  report({
    what: "Configured watches",
    measured: configured.measured,
    target: { text: "fewer than the last release", isMet: configured.each < released.each },
  });
  report({
    what: "Built-in Leases and APIServices",
    measured: ours(/\/(leases|apiservices)\?/).measured,
  });
  report({ what: "Built-in Warning events", measured: ours(/\/events\?/).measured });
  report({ what: "The last release", measured: released.measured });
  const scheduler = rate(({ userAgent }) => userAgent?.startsWith("kube-scheduler") === true);
  report({ what: "client-go, in kube-scheduler", measured: scheduler.measured });
}
