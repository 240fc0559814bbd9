import { gatewayId } from "@/lib/kinds/gateway/gateway";
import { scenario, type Stage } from "../scenario";
import { remove, source, upstreamId } from "../model-gateway/staging";
import { coupons, orders, setUp, type Setup } from "./setup";
import { compare } from "./compare";
import type { ModelGateway } from "../model-gateway/model-gateway";
import { moreRequests, statusOf } from "../model-gateway/traffic";

/** Enough for a chart to show a steady line. */
const PROBES = 3;

const deadNode = ({ dead }: Setup) => ({ view: "upstreams", q: "lab-", node: dead }) as const;
const labNodes = () => ({ view: "upstreams", q: "lab-" }) as const;

export const forgottenNode = scenario<Setup>({
  id: "forgotten-node",
  title: "The forgotten node",
  summary:
    "etcd compacts past a gateway's watch. The gateway reloads its config, forgets that a node is dead, and sends it traffic.",
  sides: {
    naive:
      "The old gateway, a model of APISIX up to 3.6, drops its health checkers on a resync. The leaky gateway, a model of the rejected fix, never releases them.",
    ours: "The reconciling gateway is the same small model, but it keeps the checkers of upstreams that remain, and releases the rest.",
  },
  lanes: [
    { kind: "watches", prefix: source },
    { kind: "nodes", prefix: "Lab " },
    { kind: "other", prefix: "Findings" },
  ],
  prepare: setUp,
  compare,
  steps: [
    {
      title: "Two nodes, one dead",
      doing: "Three small gateways find that a node of Lab orders is dead. Then requests start.",
      lookAt:
        "The old, the leaky and the reconciling gateway all call the node unhealthy, as Watchglass does.",
      why: "All three route around the dead node, so every request gets a 200.",
      place: deadNode,
      async act(setup, stage) {
        const { gateways, traffic, dead } = setup;
        const { until, watchglass, teardown, signal } = stage;
        const all = Object.values(gateways);
        // A checker starts with its upstream's first request.
        for (const gateway of all) {
          for (const id of [orders, coupons]) {
            const isRouted = async () => (await statusOf(gateway, `/${id}`)) !== 404;
            await until(`the ${gateway.name} to route /${id}`, isRouted);
          }
        }
        await until(
          "Watchglass and every gateway to mark the node dead",
          () =>
            watchglass.state().nodes.get(dead)?.status === "unhealthy" &&
            all.every((gateway) => hasItDown(gateway, setup, stage)),
        );
        const running = Object.values(traffic).map((client) => client.run(signal));
        teardown.add(() => Promise.all(running));
        await moreRequests(setup.traffic, stage);
      },
    },
    {
      title: "Cut the watch",
      doing: "The link to etcd is cut, for the gateways and for Watchglass.",
      lookAt: "The watch is retrying. Requests still get 200s.",
      why: "A gateway serves from its last config, so nothing looks wrong yet.",
      place: () => ({ view: "watches", watch: source }),
      async act(setup, stage) {
        stage.world.gateway.link.cut();
        await stage.until(
          "every watch to lose etcd",
          () =>
            watchStatus(stage) === "retrying" &&
            Object.values(setup.gateways).every(({ isWatching }) => !isWatching()),
        );
        await moreRequests(setup.traffic, stage);
      },
    },
    {
      title: "Write, then compact",
      doing: "A route is edited, the Lab coupons upstream is deleted, and etcd is compacted.",
      lookAt: "Lab coupons is still listed and still probed. Its config is marked stale.",
      why: "The history of those writes is gone. No watch can resume: each must read everything again.",
      place: labNodes,
      async act(setup, stage) {
        const { store, etcd } = stage.world.gateway;
        await store.patch(`routes/${orders}`, { priority: 10 });
        await remove(coupons, stage);
        await etcd.compact();
        await moreRequests(setup.traffic, stage);
      },
    },
    {
      title: "Heal the link",
      doing: "The link is healed. Every watch is told that etcd has compacted, and resyncs.",
      lookAt: "The 502s from the old gateway, and Watchglass's own resync, with cause compacted.",
      why: "Lab orders never changed. But a new checker starts with every node healthy, so the dead one gets half the requests. Retries are off.",
      place: () => ({ view: "watches", watch: source, tab: "resyncs" }),
      async act({ gateways, traffic, runLog }, stage) {
        const { world, until } = stage;
        world.gateway.link.heal();
        await until("every gateway to resync", () =>
          Object.values(gateways).every(({ resyncs }) => resyncs() > 0),
        );
        await until("a 502 from the old gateway", () => traffic.naive.answers[502] > 0);
        await until(
          "Watchglass to resync",
          () => runLog.resyncs > 0 && watchStatus(stage) === "live",
        );
      },
    },
    {
      title: "A gateway forgot",
      doing: "Watchglass asks each gateway's Control API what it thinks, once a second.",
      lookAt:
        "The finding on the dead node. It names only the old gateway, the model of APISIX up to 3.6.",
      why: "The 502s stop by themselves in seconds, and leave no cause behind. Watchglass resynced too, and kept the node dead.",
      place: deadNode,
      async act(setup, stage) {
        const { gateways, runLog, reached } = setup;
        await stage.until("the finding", () => runLog.hasAccused(gateways.drops));
        await stage.until("the old gateway to mark the node dead again", () =>
          hasItDown(gateways.drops, setup, stage),
        );
        if (runLog.lapses > 0) throw new Error("Watchglass did not keep the dead node dead");
        reached.add("resync");
        await moreRequests(setup.traffic, stage);
      },
    },
    {
      title: "The fix that leaks",
      doing: "A node of the deleted Lab coupons counts the probes that still reach it.",
      lookAt:
        "The probe charts. The leaky gateway goes on probing. The reconciling gateway stopped at its resync.",
      why: "Keeping every checker ends the 502s, but probes deleted upstreams for ever. Reconciling does neither harm.",
      place: labNodes,
      async act({ probes, countProbes, reached }, { until, watchglass }) {
        await until(
          "Watchglass to drop the deleted upstream",
          () => !watchglass.state().upstreams.has(upstreamId(coupons)),
        );
        countProbes();
        // A zero means something only after a probe has had time to come.
        const leaked = () => probes.get("never-releases") ?? 0;
        await until("the leaky gateway to go on probing", () => leaked() >= PROBES);
        reached.add("release");
      },
    },
  ],
});

function watchStatus({ watchglass }: Stage) {
  return watchglass.state().watches.get(source)?.status;
}

/** Whether Watchglass has heard from this gateway that the dead node is unhealthy. */
function hasItDown({ controlUrl: url }: ModelGateway, { dead }: Setup, { watchglass }: Stage) {
  const gateway = watchglass.state().gateways.get(gatewayId({ source, url }));
  return gateway?.verdicts[dead]?.status === "unhealthy";
}
