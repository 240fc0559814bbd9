import { describeChange } from "@/lib/kinds/gateway/config-sync";
import { allFindings } from "@/lib/model/place";
import type { Comparison, Figure } from "@/lib/protocol/lab";
import { formatDuration, formatNumber, formatSome, plural } from "@/lib/util/format";
import { source, upstreamId, writeRoute } from "../model-gateway/staging";
import { moreRequests, statusOf } from "../model-gateway/traffic";
import { scenario, type Stage } from "../scenario";
import { blue, checkout, green, setUp, syncOf, type Setup } from "./setup";

const theGateways = () => ({ ...allFindings, q: "lab-" });

export const staleGateway = scenario<Setup>({
  id: "stale-gateway",
  title: "The stale gateway",
  summary:
    "A gateway loses its link to etcd, and goes on serving the config that it has. A route is moved, and every request fails while every node is healthy.",
  sides: {
    naive:
      "The usual checks: does each gateway answer, and is each node in etcd up? The gateways are models that answer as APISIX 3.6 does.",
    ours: "Watchglass also holds the revisions in each gateway's metrics against etcd's.",
  },
  lanes: [
    { kind: "gateways", prefix: "" },
    { kind: "watches", prefix: source },
    { kind: "nodes", prefix: "Lab " },
  ],
  prepare: setUp,
  compare,
  steps: [
    {
      title: "Two gateways in sync",
      doing: "Two small gateways send Lab checkout to the Lab blue upstream. Requests start.",
      lookAt: "Each gateway's config revision is the same as etcd's.",
      why: "Each has a watch of its own on etcd, which Watchglass's watch says nothing about.",
      place: theGateways,
      async act(setup, stage) {
        const { until, teardown, signal } = stage;
        for (const gateway of Object.values(setup.gateways)) {
          const isRouted = async () => (await statusOf(gateway, `/${checkout}`)) === 200;
          await until(`the ${gateway.name} to route /${checkout}`, isRouted);
        }
        await untilInSync(setup, stage);
        const clients = Object.values(setup.traffic).map((client) => client.run(signal));
        const running = [...clients, setup.observe()];
        teardown.add(() => Promise.all(running));
        await moreRequests(setup.traffic, stage);
      },
    },
    {
      title: "Cut one gateway's link",
      doing: "One gateway's link to etcd is cut. Watchglass's own stays up.",
      lookAt: "The warning that it cannot reach etcd. Its requests still get 200s.",
      why: "A gateway serves from its last config, so nobody is hurt until a change matters.",
      place: theGateways,
      async act({ link, gateways, traffic }, stage) {
        link.cut();
        await stage.until(
          "Watchglass to see that the gateway has lost etcd",
          () => syncOf(gateways.cutOff, stage)?.reachesEtcd === false,
        );
        await moreRequests(traffic, stage);
      },
    },
    {
      title: "Move the route",
      doing: "Lab checkout is moved to Lab green. Lab blue is deleted, and its nodes are stopped.",
      lookAt: "Every node is healthy, and every request to the cut-off gateway gets a 502.",
      why: "The config in etcd is right, and so are its nodes. The usual checks have nothing to find.",
      place: () => ({ view: "upstreams", q: "lab-" }),
      async act(setup, stage) {
        const { until, world, watchglass } = stage;
        const { gateways, traffic, blueNodes } = setup;
        setup.movedAt = Date.now();
        await writeRoute(checkout, "Lab checkout", green, stage);
        await world.gateway.store.delete(`upstreams/${blue}`);
        await until(
          "the connected gateway and Watchglass to drop Lab blue",
          () =>
            !gateways.connected.hasUpstream(blue) &&
            !watchglass.state().upstreams.has(upstreamId(blue)),
        );
        // Requests that were on their way to Lab blue have been answered by then.
        await moreRequests(traffic, stage);
        await Promise.all(blueNodes.map((node) => node.kill()));
        await until("a 502 from the cut-off gateway", () => traffic.cutOff.answers[502] > 0);
      },
    },
    {
      title: "What it lacks",
      doing: "The gateway has been behind etcd for longer than its staleAfter, which is 6 s here.",
      lookAt: "The stale config: the changes that the gateway lacks, and since when.",
      why: "It names the one gateway and the keys. With alerts set up, this pages.",
      place: theGateways,
      async act({ accused, gateways, traffic }, stage) {
        await stage.until("the config to be called stale", () => accused.has(gateways.cutOff));
        await moreRequests(traffic, stage);
      },
    },
    {
      title: "Heal the link",
      doing: "The link is healed, and the gateway's watch goes on from where it stopped.",
      lookAt: "The revisions agree again, and the 502s end.",
      why: "The problem clears only on a scrape that shows the gateway in sync, never on silence.",
      place: theGateways,
      async act(setup, stage) {
        setup.link.heal();
        await untilInSync(setup, stage);
        await moreRequests(setup.traffic, stage);
      },
    },
  ],
});

function untilInSync({ gateways }: Setup, stage: Stage) {
  return stage.until("Watchglass to see both gateways in sync", () =>
    Object.values(gateways).every((gateway) => syncOf(gateway, stage)?.status === "current"),
  );
}

function compare({ gateways, traffic, rounds, movedAt, accused }: Setup): Comparison[] {
  const notYet: Figure = { text: "Not counted yet", tone: "unknown" };
  const found = accused.get(gateways.cutOff);
  const failures = traffic.cutOff.answers[502];
  const { failed, all } = rounds;
  const noticed: Figure = {
    value: failed,
    text: `${formatNumber(failed)} of ${plural(all, "round")} failed, while ${plural(failures, "request")} got a 502`,
    tone: failed > 0 ? "ok" : "bad",
  };
  const afterMs = found && movedAt !== undefined ? found.at - movedAt : undefined;
  const { changes = [], count } = found?.sync.lacks ?? {};
  const blame = (did: boolean): Figure => ({ text: did ? "Yes" : "No", tone: did ? "bad" : "ok" });
  return [
    {
      id: "noticed",
      question: "Did it notice the outage?",
      naive: failures === 0 ? notYet : noticed,
      ours:
        afterMs === undefined
          ? notYet
          : { value: afterMs, text: `${formatDuration(afterMs)} after the change`, tone: "ok" },
    },
    {
      id: "named",
      question: "Which changes did it say that the gateway lacks?",
      naive: found ? { text: "None: it reads no revisions", tone: "bad" } : notYet,
      ours: found ? { text: formatSome(changes.map(describeChange), count), tone: "ok" } : notYet,
    },
    {
      id: "false-alarm",
      question: "Did it blame the connected gateway?",
      naive: found ? blame(failed > 0) : notYet,
      ours: found ? blame(accused.has(gateways.connected)) : notYet,
    },
  ];
}
