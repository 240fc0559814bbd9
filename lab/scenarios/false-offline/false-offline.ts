import type { Place } from "@/lib/model/place";
import type { LabApiServer } from "@/lab/api-server";
import { scenario, type Stage } from "../scenario";
import { setUp, type Setup } from "./setup";

/** So many requests in a row, a second's worth, show that the cluster serves or does not. */
const STREAK = 5;

const cluster = ({ name }: Setup): Place => ({ view: "clusters", cluster: name });

export const falseOffline = scenario<Setup>({
  id: "false-offline",
  title: "False offline",
  summary:
    "An API server that is shutting down fails /readyz and serves on. " +
    "A checker that reads only the status calls a healthy cluster offline in every rolling restart.",
  sides: {
    naive:
      "A model of Karmada's old check: only the status of /readyz, on a kept-alive connection, " +
      "with the same interval and thresholds as ours.",
    ours: "Watchglass's ordinary probe: a new connection each time, and the failing checks read by name.",
  },
  lanes: [
    { kind: "clusters", prefix: "prod-eu" },
    { kind: "watches", prefix: "prod-eu/" },
  ],
  prepare: setUp,
  compare: ({ scorecard }) => scorecard.compare(),
  steps: [
    {
      title: "Two replicas, two checkers",
      doing: "Both checkers probe prod-eu through its balancer. Real requests go the same way.",
      lookAt: "Both say Ready, and every request succeeds.",
      why: "The requests are the truth that each verdict is held to.",
      place: cluster,
      act: untilWell,
    },
    {
      title: "The first replica drains",
      doing: "It gets SIGTERM. We hold the balancer on it, so both checkers get the same 500.",
      lookAt: "The naive checker goes offline. Watchglass says draining, and stays Ready.",
      why: "Only the shutdown check fails, and requests still succeed.",
      place: cluster,
      act: (setup) => drain(setup, setup.first),
    },
    {
      title: "It exits and starts again",
      doing: "The balancer now sends new connections to the second replica.",
      lookAt: "The naive checker stays offline until after the old replica is gone.",
      why: "A kept-alive connection asks one replica, not the cluster.",
      place: cluster,
      async act(setup, stage) {
        await setup.restart.replaced();
        await untilWell(setup, stage);
      },
    },
    {
      title: "The second replica drains",
      doing: "The same again, on the replica that the naive checker has just moved to.",
      lookAt: "A second false alarm. Watchglass stays Ready.",
      why: "Each false alarm can move workloads off a healthy cluster.",
      place: cluster,
      act: (setup) => drain(setup, setup.second),
    },
    {
      title: "The restart is over",
      doing: "The second replica exits and starts again.",
      lookAt: "The time that the naive checker was offline, and the requests served in it.",
      why: "This was routine maintenance, and the cluster served throughout.",
      place: cluster,
      async act(setup, stage) {
        await setup.restart.replaced();
        await untilWell(setup, stage);
        setup.scorecard.begin("calm");
      },
    },
    {
      title: "A real outage",
      doing: "The cluster's etcd is frozen.",
      lookAt: "Requests fail, and both checkers say so. Watchglass names the failing check: etcd.",
      why: "Allowing for a drain hides no real failure.",
      place: cluster,
      async act({ etcd, scorecard, ours, reads }, { until }) {
        scorecard.begin("outage");
        for (const member of etcd.members) member.freeze();
        await until("real requests to fail", () => reads.failed >= STREAK);
        await until("the naive checker to go offline", () => isNaiveOffline(scorecard));
        await until("Watchglass to say not Ready, and name etcd", () => {
          const seen = ours();
          return seen?.ready === "False" && seen.failedChecks.includes("etcd");
        });
      },
    },
    {
      title: "Recovery",
      doing: "etcd is thawed.",
      lookAt: "Requests succeed at once. Ready returns after the success threshold.",
      why: "The history tells the two apart: two drains, and one outage with its cause.",
      place: cluster,
      async act(setup, stage) {
        setup.scorecard.begin("calm");
        for (const member of setup.etcd.members) member.thaw();
        await untilWell(setup, stage);
        await stage.until(`the watches of ${setup.name} to be live`, () =>
          [...stage.watchglass.state().watches.values()]
            .filter(({ id }) => id.startsWith(`${setup.name}/`))
            .every(({ status }) => status === "live"),
        );
        await stage.until("the charts to show the recovery", () => setup.charted.ready >= 2);
      },
    },
  ],
});

function drain({ restart, scorecard, ours }: Setup, replica: LabApiServer): Promise<void> {
  scorecard.beginDrain();
  return restart.drain(
    replica,
    "Watchglass to see the drain and the naive checker to go offline",
    () => ours()?.observed === "draining" && isNaiveOffline(scorecard),
  );
}

async function untilWell({ scorecard, ours, reads }: Setup, { until }: Stage): Promise<void> {
  await until("real requests to succeed", () => reads.served >= STREAK);
  await until(
    "the naive checker to say Ready",
    () => scorecard.verdictOf("naive")?.ready === "True",
  );
  await until("Watchglass to say Ready", () => {
    const seen = ours();
    return seen?.ready === "True" && seen.observed === "ready";
  });
}

function isNaiveOffline(scorecard: Setup["scorecard"]): boolean {
  return scorecard.verdictOf("naive")?.ready === "False";
}
