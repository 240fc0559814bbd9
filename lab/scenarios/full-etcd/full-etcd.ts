import { NEARLY_FULL } from "@/lab/demo/cluster-targets";
import { euEtcd } from "@/lab/demo/world";
import { fillEtcd, reclaimEtcd } from "@/lab/etcd-space";
import { etcdPlace } from "@/lib/kinds/etcd/etcd";
import type { Place } from "@/lib/model/place";
import { scenario } from "../scenario";
import { compare, setUp, type Setup } from "./setup";

/** So many writes in a row show that the cluster takes them or does not. */
const STREAK = 2;

const cluster = ({ name }: Setup): Place => ({ view: "clusters", cluster: name });

export const fullEtcd = scenario<Setup>({
  id: "full-etcd",
  title: "Full etcd",
  summary:
    "An etcd that reaches its quota refuses every write and still serves reads. " +
    "The cluster is frozen, and /readyz passes throughout.",
  sides: {
    naive: "A checker that asks /readyz each second, as a load balancer or an uptime monitor does.",
    ours: "Watchglass's ordinary checks: etcd's size and alarms, and whether Leases are renewed.",
  },
  lanes: [
    { kind: "clusters", prefix: "prod-eu" },
    { kind: "etcd", prefix: euEtcd.name },
  ],
  prepare: setUp,
  compare,
  steps: [
    {
      title: "A healthy control plane",
      doing: "Each second, one real write goes to prod-eu, and the naive checker asks /readyz.",
      lookAt: "Every write succeeds, and both sides are green.",
      why: "The writes are the truth that each verdict is held to.",
      place: cluster,
      async act({ seen }, { until }) {
        await until("real writes to succeed", () => seen.inARow.written >= STREAK);
      },
    },
    {
      title: "The database grows",
      doing: "We write to the cluster's etcd until it holds 85% of its quota.",
      lookAt: "Watchglass warns, and says what to do. Writes still succeed.",
      why: "Mended now, it costs no outage.",
      place: () => etcdPlace(euEtcd.name),
      async act({ etcd, lab, seen }, { until }) {
        lab.isFilled = true;
        await fillEtcd(await etcd.leader(), NEARLY_FULL);
        await until("Watchglass to warn of the quota", () => seen.warning);
      },
    },
    {
      title: "etcd is full",
      doing: "We write on, until etcd raises its NOSPACE alarm.",
      lookAt: "Every write is refused. /readyz stays green, and Watchglass names the outage.",
      why: "The API server's check of etcd only reads.",
      place: cluster,
      async act({ etcd, seen }, { until }) {
        await fillEtcd(await etcd.leader());
        await until("real writes to be refused", () => seen.inARow.refused >= STREAK);
        await until("Watchglass to name the alarm", () => seen.outage);
      },
    },
    {
      title: "The cluster freezes",
      doing: "Nothing more. No Lease can be renewed, so the controllers stop.",
      lookAt:
        "The failing writes and the controllers are listed under the alarm that explains them.",
      why: "One cause is one page, and it names what to mend.",
      place: () => ({ view: "overview" }),
      async act({ problem }, { until }) {
        await until(
          "the alarm to explain the writes",
          () => problem("writes_failing")?.explainedBy,
        );
      },
    },
    {
      title: "Recovery",
      doing: "We delete what we wrote, compact, defragment each member and disarm the alarm.",
      lookAt: "Writes succeed again, and the problems end.",
      why: "The naive checker's history shows nothing at all.",
      place: cluster,
      async act({ name, etcd, lab, seen, problem }, { until, watchglass }) {
        await reclaimEtcd(etcd.members);
        lab.isFilled = false;
        await until("real writes to succeed", () => seen.inARow.written >= STREAK);
        await until(`Watchglass to see that ${name} takes writes`, () => {
          return watchglass.state().clusters.get(name)?.writes?.status === "passing";
        });
        await until(
          "the problems to end",
          () => !["etcd_alarm", "etcd_quota", "writes_failing"].some(problem),
        );
      },
    },
  ],
});
