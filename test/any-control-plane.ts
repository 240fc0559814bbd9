import { isoTime } from "@/lib/model/fields";
import { healthyEstate, historyOfSteps, steps as estateSteps } from "./any-history";
import { Story } from "./story";

const cluster = "prod";
const etcd = "store";
const origin = { cluster, watch: "prod/nodes" };
const now = (story) => story.events.at(-1).at;

function observeEtcd(story, status, memberStatuses, alarms = []) {
  const up = memberStatuses.filter((each) => each === "up").length;
  const voters = { total: 3, up, unchecked: 0 };
  story.add({ type: "etcd.observed", etcd, status, voters, alarms, strays: [] });
  for (const [n, status] of memberStatuses.entries()) {
    story.add({ type: "etcd.member", etcd, name: `m${n}`, status, isLearner: false, voters });
  }
}

function object(kind, key, fields) {
  const named = { ...origin, id: `${cluster}/${kind}/${key}`, kind, key };
  const failing = { problem: "object_unhealthy", tone: "bad", reason: "", pages: false, ...fields };
  return (story, isWrong) =>
    story.add(
      isWrong
        ? { type: "object.unhealthy", ...named, ...failing, managed: true, again: false }
        : { type: "object.cleared", ...named, how: "recovered" },
    );
}

const steps = {
  leases(story, isWrong) {
    const state = { status: isWrong ? "down" : "live", checks: "controllers", target: "leases" };
    story.add({ type: "cluster.builtin", cluster, id: "leases", state });
  },
  member: (story, isWrong) =>
    observeEtcd(story, "has_leader", ["up", "up", isWrong ? "down" : "up"]),
  quorum: (story, isWrong) =>
    isWrong ? observeEtcd(story, "no_leader", ["leaderless", "down", "down"]) : steps.member(story),
  alarm: (story, isWrong) =>
    observeEtcd(story, "has_leader", ["up", "up", "up"], isWrong ? ["NOSPACE"] : []),
  quota(story, isWrong) {
    const size = isWrong ? 95e7 : 1e6;
    const database = { member: "m0", size, inUse: size, quota: 1e9 };
    story.add({ type: "etcd.database", etcd, database });
  },
  apiServer(story, isWrong) {
    for (const [name, isDown] of Object.entries({ "a:6443": false, "b:6443": isWrong })) {
      const seen = { status: isDown ? "down" : "ready", reason: "", failedChecks: [] };
      story.add({
        type: "apiserver.observed",
        cluster,
        name,
        by: "probe",
        ...seen,
        lasting: isDown,
      });
    }
  },
  controller(story, isWrong) {
    const seen = isWrong ? { status: "lapsed", silentSince: now(story) } : { status: "renewing" };
    const name = "kube-controller-manager";
    story.add({ type: "controller.observed", cluster, name, watch: "leases", ...seen });
  },
  writes: (story, isWrong) =>
    story.add({ type: "cluster.writes", cluster, status: isWrong ? "failing" : "passing" }),
  clusterNode: object("Node", "n1", { problem: "kube_node_not_ready", label: "Not ready" }),
  workload: object("Deployment", "shop/web", { label: "Unavailable" }),
  pod: object("Pod", "shop/web-1", {
    ...{ label: "Crash-looping", tone: "warn", node: "n1" },
    owners: [{ kind: "Deployment", key: "shop/web" }],
  }),
  webhook(story, isWrong) {
    const failing = { ...origin, blocks: [], lasting: true, again: false };
    const news = isWrong ? { type: "webhook.failing", ...failing } : { type: "webhook.cleared" };
    story.add({ ...news, cluster, name: "policy.example.com" });
  },
  certificate(story, isWrong) {
    const endsAt = isoTime(Date.parse(now(story)) + (isWrong ? 2 : 90) * 86_400_000);
    const held = { holders: ["a:6443"], holderCount: 1, endsAt };
    story.add({ type: "certificate.seen", id: "api", role: "apiServer", cluster, ...held });
  },
  gatewayConfig(story, isWrong) {
    const lacks = { since: now(story), count: 1, changes: [{ path: "routes/1", change: "added" }] };
    const sync = isWrong ? { status: "stale", lacks } : { status: "current" };
    story.add({ type: "gateway.config", gateway: "gw@http://g:9090", ...sync });
  },
};

function healthyControlPlane(story = new Story()) {
  healthyEstate(story).add({ type: "etcd.configured", etcd, watches: [], backs: [cluster] });
  for (const name of ["leases", "member", "apiServer", "controller", "certificate"]) {
    steps[name](story, false);
  }
  return story;
}

/** Any faults of a control plane and of what runs on it, amid those of its cluster and its watch. */
export const anyControlPlaneHistory = historyOfSteps(healthyControlPlane, {
  ...steps,
  notReady: estateSteps.notReady,
  nodesWatch: estateSteps.nodesWatch,
});
