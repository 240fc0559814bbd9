import { formatNumber, plural } from "@/lib/util/format";
import type { Container, KubeSummary, Termination } from "../watch/kube-summary";
import {
  failing,
  find,
  healthy,
  neutral,
  passing,
  stated,
  type Trouble,
  type Verdict,
} from "./verdict";

/** Nothing serves meanwhile, so this is given less time than a slow rollout. */
const FIRST_REPLICA_MS = 2 * 60_000;
const NO_REPLICAS = { desired: 0, current: 0, ready: 0, updated: 0, available: 0 };

/** A Deployment, ReplicaSet, StatefulSet or DaemonSet. */
export function judgeWorkload(object: KubeSummary): Verdict {
  const { kind, paused, heldBack = 0, replicas = NO_REPLICAS } = object;
  const { desired, current, available } = replicas;
  const updated = kind === "ReplicaSet" ? current : replicas.updated;
  const share = `${formatNumber(available)} of ${plural(desired, "replica")} available`;
  const tone = desired > 0 && available === 0 ? "bad" : "warn";

  const refused = find(object, "ReplicaFailure", "True");
  if (refused) {
    const label =
      refused.reason === "FailedDelete" ? "Unable to delete pods" : "Unable to create pods";
    return failing(stated(tone, label, refused));
  }
  const progress = find(object, "Progressing");
  if (progress?.reason === "ProgressDeadlineExceeded") {
    const reason = `${progress.reason}, with ${share}`;
    return failing({ ...stated(tone, "Stuck rolling out", progress), reason });
  }
  if (desired === 0) return neutral(kind === "DaemonSet" ? "On no node" : "Scaled to zero");
  // Its Deployment speaks for it, and knows how long a rollout may take.
  if (available < desired && kind === "ReplicaSet" && isOwnedBy(object, "Deployment")) {
    return { is: "passing", label: "Progressing", reason: share };
  }
  if (available === 0) {
    const overdue = {
      tone,
      label: "Unavailable",
      reason: `no replica is available, of ${formatNumber(desired)}`,
    } as const;
    return passing("Starting", overdue, {
      since: find(object, "Available", "False")?.lastTransitionTime,
      mostMs: FIRST_REPLICA_MS,
      // Any drain takes a lone replica away for a moment.
      onlyAtFirst: desired > 1,
    });
  }
  if (!paused && (updated < desired - heldBack || current > desired)) {
    const reason = `${formatNumber(updated)} updated, and ${share}`;
    // A Deployment has a deadline of its own.
    if (kind === "Deployment") return { is: "passing", label: "Rolling out", reason };
    return passing("Rolling out", { tone, label: "Stuck rolling out", reason });
  }
  if (available < desired) {
    if (progress?.reason === "ReplicaSetUpdated") {
      return { is: "passing", label: "Rolling out", reason: share };
    }
    return passing("Progressing", { tone, label: "Short of replicas", reason: share });
  }
  return paused ? neutral("Paused", share) : healthy("Available");
}

export function judgeJob(job: KubeSummary): Verdict {
  const failed = find(job, "Failed", "True") ?? find(job, "FailureTarget", "True");
  if (failed) return failing(stated("bad", "Failed", failed));
  if (find(job, "Complete", "True")) return healthy("Complete");
  if (job.paused) return neutral("Suspended");
  const { active = 0, succeeded = 0, failed: failures = 0 } = job.pods ?? {};
  if (job.pods && active + succeeded + failures === 0) {
    const reason = "no pod has been made for it";
    return passing("Starting", { tone: "warn", label: "Not started", reason, awaits: "manager" });
  }
  const reason = `${formatNumber(active)} running, ${formatNumber(failures)} failed`;
  return { is: "passing", label: failures > 0 ? "Retrying" : "Running", reason };
}

export function judgePod(pod: KubeSummary): Verdict {
  const { phase, containers = [], owners = [] } = pod;
  if (phase === "Succeeded") return healthy("Completed");
  if (phase === "Failed") {
    const ended = containers.find(({ terminated }) => terminated && terminated.exitCode !== 0);
    const reason = pod.reason ?? (ended ? exitOf(ended, ended.terminated) : "its phase is Failed");
    // Its owner makes another, and says so itself if that does not help.
    if (owners.length > 0) return neutral("Failed", reason);
    return failing({ tone: "bad", label: "Failed", reason });
  }
  const [crash] = containers.flatMap((container) => crashOf(container) ?? []);
  const isOfJob = isOwnedBy(pod, "Job");
  if (crash && isOfJob) return { is: "passing", label: "Retrying", reason: crash.reason };
  if (crash) return { is: "failing", trouble: crash, recurs: true };
  const [blocked] = containers.flatMap((container) => blockOf(container) ?? []);
  if (blocked) return failing(blocked);

  const ready = find(pod, "Ready");
  if (ready?.status === "True") return healthy("Ready");
  if (phase === "Pending" && pod.node === undefined) {
    const refused = find(pod, "PodScheduled", "False");
    if (refused?.reason === "SchedulingGated") return neutral("Gated", refused.message);
    const reason = "no scheduler has given it a node";
    const overdue: Trouble = refused
      ? stated("warn", "Unschedulable", refused)
      : { tone: "warn", label: "Not scheduled", reason, awaits: "scheduler" };
    if (refused ?? !ready) return passing("Pending", overdue, { since: pod.createdAt });
  }
  // A Job's pod serves nobody, and is not ready once any of its containers has finished.
  if (isOfJob && phase === "Running") return { is: "passing", label: "Running", reason: "" };
  const overdue: Trouble = ready
    ? stated("warn", "Not ready", ready)
    : { tone: "warn", label: "Not ready", reason: "its node has not reported on it" };
  const label = phase === "Running" ? "Not ready yet" : "Starting";
  return passing(label, overdue, { since: ready?.lastTransitionTime });
}

/** One exit is not a loop. The kubelet begins to back off at the second. */
function crashOf(container: Container): Trouble | undefined {
  const { waiting, terminated, lastTermination, restarts } = container;
  // A runtime also says OOMKilled of an init container that lost a child and then did its job.
  if (terminated?.exitCode === 0) return undefined;
  const last = terminated ?? (waiting && lastTermination);
  const reason = `${exitOf(container, last)}, after ${plural(restarts, "restart")}`;
  if (last?.reason === "OOMKilled") return { tone: "bad", label: "Out of memory", reason };
  const isBackingOff = waiting?.reason === "CrashLoopBackOff";
  if (!isBackingOff && !(restarts > 1 && terminated?.exitCode)) return undefined;
  return { tone: "bad", label: "Crash-looping", reason: `CrashLoopBackOff: ${reason}` };
}

/** As for Argo CD, a reason to wait is a failure by the shape of its name. */
function blockOf({ name, waiting: { reason = "", message } = {} }: Container): Trouble | undefined {
  if (!/^(Err|Invalid)|(Error|BackOff)$/.test(reason)) return undefined;
  const label = reason.includes("Image") ? "Unable to pull an image" : "Unable to start";
  return { tone: "bad", label, reason: `${reason} in container ${name}`, message };
}

function exitOf({ name }: Container, termination: Termination | undefined): string {
  if (termination?.reason === "OOMKilled") return `container ${name} was OOMKilled`;
  const code = termination?.exitCode;
  return `container ${name} exited${code === undefined ? "" : ` with code ${code}`}`;
}

function isOwnedBy({ owners = [] }: KubeSummary, kind: string): boolean {
  return owners.some((owner) => owner.kind === kind);
}
