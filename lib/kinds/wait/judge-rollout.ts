import { conditionsOf } from "../watch/kube-summary";
import { fieldOf } from "./json-path";
import type { Verdict } from "./verdict";

export const ROLLOUT_KINDS = ["Deployment", "StatefulSet", "DaemonSet"];

/**
 * What `kubectl rollout status` asks. No condition says it: a Deployment is Available all through
 * a rolling update, and Progressing both during and after one.
 */
export function judgeRollout(object: unknown): Verdict {
  const kind = String(fieldOf(object, "kind"));
  if (!ROLLOUT_KINDS.includes(kind)) {
    return { state: "failed", seen: `rollout is for ${ROLLOUT_KINDS.join(", ")}, and not ${kind}` };
  }
  if (fieldOf(object, "spec", "updateStrategy", "type") === "OnDelete") {
    const seen =
      "rollout is only for the RollingUpdate strategy: OnDelete replaces no pod by itself";
    return { state: "failed", seen };
  }
  const observed = fieldOf(object, "status", "observedGeneration");
  if (observed === undefined)
    return { state: "pending", seen: "no controller has observed it yet" };
  return { ...judgeProgress(kind, object), observed };
}

function judgeProgress(kind: string, object: unknown): Verdict {
  const isOverdue = conditionsOf(fieldOf(object, "status", "conditions")).some(
    ({ type, reason }) => type === "Progressing" && reason === "ProgressDeadlineExceeded",
  );
  if (isOverdue) return { state: "failed", seen: "the rollout exceeded its progress deadline" };

  const { desired, toUpdate = desired, updated, old = 0, serving } = countsOf(kind, object);
  const seen = [
    `${updated} of ${toUpdate} updated`,
    `${serving} ${kind === "StatefulSet" ? "ready" : "available"}`,
    ...(old > 0 ? [`${old} old still running`] : []),
  ].join(", ");
  const needed = kind === "Deployment" ? updated : desired;
  return { state: updated >= toUpdate && old <= 0 && serving >= needed ? "met" : "pending", seen };
}

function countsOf(kind: string, object: unknown) {
  // The API leaves out a count that is zero.
  const count = (...path: string[]) => Number(fieldOf(object, ...path) ?? 0);
  if (kind === "DaemonSet") {
    return {
      desired: count("status", "desiredNumberScheduled"),
      updated: count("status", "updatedNumberScheduled"),
      serving: count("status", "numberAvailable"),
    };
  }
  const desired = count("spec", "replicas");
  const updated = count("status", "updatedReplicas");
  if (kind === "StatefulSet") {
    const partition = count("spec", "updateStrategy", "rollingUpdate", "partition");
    const toUpdate = Math.max(0, desired - partition);
    return { desired, toUpdate, updated, serving: count("status", "readyReplicas") };
  }
  const old = count("status", "replicas") - updated;
  return { desired, updated, old, serving: count("status", "availableReplicas") };
}
