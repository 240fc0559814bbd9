import type { KubeSummary } from "../watch/kube-summary";
import { judgeApplication, judgeConditions, judgeVirtualMachine } from "./judge-custom";
import { judgeNode } from "./judge-node";
import { judgeJob, judgePod, judgeWorkload } from "./judge-workload";
import { failing, find, healthy, neutral, passing, stated, type Verdict } from "./verdict";

/** Kubernetes's own controllers take up a change in well under a second. */
const PICK_UP_MS = 30_000;

interface Rule {
  group?: string;
  judge: (object: KubeSummary) => Verdict;
  /** Its status is kept, wholly or partly, by the controller manager. */
  managed?: boolean;
}

const rules = new Map<string, Rule>([
  ["Node", { judge: judgeNode, managed: true }],
  ["Pod", { judge: judgePod, managed: true }],
  ["Deployment", { group: "apps", judge: judgeWorkload, managed: true }],
  ["ReplicaSet", { group: "apps", judge: judgeWorkload, managed: true }],
  ["StatefulSet", { group: "apps", judge: judgeWorkload, managed: true }],
  ["DaemonSet", { group: "apps", judge: judgeWorkload, managed: true }],
  ["Job", { group: "batch", judge: judgeJob, managed: true }],
  ["PersistentVolumeClaim", { judge: judgeClaim, managed: true }],
  ["HorizontalPodAutoscaler", { group: "autoscaling", judge: judgeAutoscaler, managed: true }],
  ["APIService", { group: "apiregistration.k8s.io", judge: judgeApiService }],
  ["CustomResourceDefinition", { group: "apiextensions.k8s.io", judge: judgeDefinition }],
  ["Application", { group: "argoproj.io", judge: judgeApplication }],
  ["VirtualMachine", { group: "kubevirt.io", judge: judgeVirtualMachine }],
]);

type Typed = Pick<KubeSummary, "kind" | "group">;

/** Many a custom resource is named Job or Node too. */
function ruleOf({ kind, group }: Typed): Rule | undefined {
  const rule = rules.get(kind);
  return group === undefined || group === rule?.group ? rule : undefined;
}

export function isKind(object: Typed, kind: string): boolean {
  return object.kind === kind && ruleOf(object) !== undefined;
}

/** Whether its status stops being true when the controller manager stops. */
export function isManaged(object: Typed): boolean {
  return ruleOf(object)?.managed ?? false;
}

/** The one judgement of a Kubernetes object, in kstatus's order: deletion, generation, then kind. */
export function judgeObject(object: KubeSummary): Verdict {
  if (isKind(object, "Node")) return judgeNode(object);
  if (object.deletedAt !== undefined) {
    const reason = "its deletion is waiting for a finalizer, or for its node";
    const overdue = { tone: "warn", label: "Stuck terminating", reason } as const;
    return passing("Terminating", overdue, { since: object.deletedAt });
  }
  return unobserved(object) ?? (ruleOf(object)?.judge ?? judgeConditions)(object);
}

function unobserved(object: KubeSummary): Verdict | undefined {
  const { generation, paused, desiredGeneration } = object;
  const isWorkload = ruleOf(object)?.judge === judgeWorkload;
  // KubeVirt counts the generations of the running instance, and a kubelet may not count at all.
  if (generation === undefined || desiredGeneration !== undefined || isKind(object, "Pod")) {
    return undefined;
  }
  const observed = object.observedGeneration ?? (isWorkload ? 0 : generation);
  if (observed >= generation || (paused && !isWorkload)) return undefined;
  const reason = `no controller has picked up generation ${generation}`;
  const awaits = isManaged(object) ? "manager" : undefined;
  return passing(
    "Updating",
    { tone: "warn", label: "Not picked up", reason, awaits },
    {
      outdated: true,
      mostMs: awaits && PICK_UP_MS,
      since: generation === 1 ? object.createdAt : undefined,
    },
  );
}

function judgeApiService(object: KubeSummary): Verdict {
  const available = find(object, "Available");
  if (available?.status === "True") return healthy("Available");
  if (available?.status === "False") return failing(stated("bad", "Unavailable", available));
  const reason = "the API server has not found it available";
  return passing("Starting", { tone: "bad", label: "Unavailable", reason });
}

function judgeDefinition(object: KubeSummary): Verdict {
  const refused = find(object, "NamesAccepted", "False");
  if (refused) return failing(stated("bad", "Not established", refused));
  if (find(object, "Established", "True")) return healthy("Established");
  const reason = "the API server does not serve it";
  return passing("Installing", { tone: "bad", label: "Not established", reason });
}

function judgeClaim({ phase }: KubeSummary): Verdict {
  if (phase === "Bound") return healthy("Bound");
  if (phase === "Lost")
    return failing({ tone: "bad", label: "Lost", reason: "its volume is gone" });
  // A claim may wait for its first consumer for ever. One that has a pod shows as that pod.
  return { is: "passing", label: "Pending", reason: "no volume is bound to it" };
}

/** New pods have no metrics yet, so an autoscaler fails for a while in every rollout. */
function judgeAutoscaler(object: KubeSummary): Verdict {
  const unable = find(object, "AbleToScale", "False") ?? find(object, "ScalingActive", "False");
  if (unable?.reason === "ScalingDisabled") return neutral("Disabled", unable.message);
  if (!unable) return find(object, "ScalingActive") ? healthy("Scaling") : neutral("Not judged");
  const since = unable.lastTransitionTime;
  return passing("Waiting", stated("warn", "Unable to scale", unable), { since });
}
