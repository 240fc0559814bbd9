import { formatList } from "@/lib/util/format";
import type { Condition, KubeSummary } from "../watch/kube-summary";
import { failing, find, healthy, passing, stated, type Trouble, type Verdict } from "./verdict";

const PRESSURES = new Map([
  ["MemoryPressure", "memory"],
  ["DiskPressure", "disk"],
  ["PIDPressure", "PID"],
]);
/** What kubectl, the cluster autoscaler and Karpenter put on a node that they are emptying. */
const LEAVING_TAINTS = [
  "node.kubernetes.io/unschedulable",
  "ToBeDeletedByClusterAutoscaler",
  "karpenter.sh/disrupted",
];
/** A kubelet first reports within this long of making its node. */
const FIRST_REPORT_MS = 60_000;

/** Somebody has taken it out of use on purpose. */
export function isLeaving({ cordoned, deletedAt, taints = [] }: KubeSummary): boolean {
  return cordoned === true || !!deletedAt || taints.some(({ key }) => LEAVING_TAINTS.includes(key));
}

export function judgeNode(node: KubeSummary): Verdict {
  const ready = find(node, "Ready");
  if (ready?.status !== "True") {
    const trouble = notReady(ready);
    const since = ready?.lastTransitionTime;
    if (isLeaving(node)) return passing("Out of service", trouble, { since });
    if (!isJoining(node, ready)) return failing(trouble);
    return passing("Joining", trouble, { since: node.createdAt, onlyAtFirst: true });
  }
  const noNetwork = find(node, "NetworkUnavailable", "True");
  if (noNetwork) {
    const since = noNetwork.lastTransitionTime;
    return passing("Joining", notReady(noNetwork), { since, onlyAtFirst: true });
  }
  const pressures = [...PRESSURES.keys()].flatMap((type) => find(node, type, "True") ?? []);
  if (pressures[0]) {
    const which = formatList(pressures.map(({ type }) => PRESSURES.get(type) ?? type));
    const trouble = stated("warn", `Under ${which} pressure`, pressures[0]);
    return failing({ ...trouble, problem: "kube_node_pressure" });
  }
  return healthy(node.cordoned ? "Ready, cordoned" : "Ready");
}

function notReady(condition: Condition | undefined): Trouble {
  const label = "Not ready";
  const trouble: Trouble = condition
    ? stated("bad", label, condition)
    : { tone: "bad", label, reason: "its kubelet has never reported" };
  return { ...trouble, problem: "kube_node_not_ready" };
}

/** It has not been Ready since it was made. */
function isJoining({ createdAt = "" }: KubeSummary, ready: Condition | undefined): boolean {
  if (!ready || ready.reason === "NodeStatusNeverUpdated") return true;
  const ageMs = Date.parse(ready.lastTransitionTime ?? "") - Date.parse(createdAt);
  return ready.reason === "KubeletNotReady" && Math.abs(ageMs) < FIRST_REPORT_MS;
}
