import { expect, test } from "vitest";
import reported from "@/test/data/custom-resource-statuses.json";
import failedJob from "@/test/data/failed-job-status.json";
import { crashLoop, is, node, pod, summaryOf, workload } from "@/test/kube-objects";
import { judgeObject } from "./judge";
import { readVerdict } from "./verdict";

/** "busy Starting, then Unavailable" for what counts only after a grace period. */
function judged(summary) {
  const verdict = judgeObject(summary);
  const { tone, label } = readVerdict(verdict).reading;
  return `${tone} ${label}${verdict.overdue ? `, then ${verdict.overdue.label}` : ""}`;
}

const none = { readyReplicas: 0, availableReplicas: 0 };
const custom = (conditions, generation = 1, more = {}) =>
  summaryOf("Widget.example.com", { metadata: { generation }, status: { conditions, ...more } });
const job = (status, spec = {}) => summaryOf("Job.batch", { spec, status });
const ofJob = { ownerReferences: [{ kind: "Job", name: "j" }] };
const waiting = (reason) => ({ state: { waiting: { reason } } });
const oom = { restartCount: 0, state: { terminated: { reason: "OOMKilled", exitCode: 137 } } };
const pending = (conditions) => summaryOf("Pod", { status: { phase: "Pending", conditions } });
const at = (seconds) => new Date(Date.UTC(2026, 0, 1, 0, 0, seconds)).toISOString();
const notReadyAt = (seconds) => [
  is("Ready=False/KubeletNotReady", { lastTransitionTime: at(seconds) }),
];
const made = { creationTimestamp: at(0) };

// prettier-ignore
test.each([
  ["a Deployment with all its replicas", workload("Deployment"), "ok Available"],
  ["a Deployment in a rollout", workload("Deployment", { replicas: 4, updatedReplicas: 1 }), "busy Rolling out"],
  ["a Deployment past its deadline", workload("Deployment", { conditions: [is("Progressing=False/ProgressDeadlineExceeded")] }), "warn Stuck rolling out"],
  ["a Deployment that is refused pods", workload("Deployment", { ...none, conditions: [is("ReplicaFailure=True/FailedCreate")] }), "bad Unable to create pods"],
  ["a Deployment with no replica", workload("Deployment", none), "busy Starting, then Unavailable"],
  ["a Deployment that lacks one", workload("Deployment", { availableReplicas: 2 }), "busy Progressing, then Short of replicas"],
  ["a Deployment scaled to zero", workload("Deployment", none, { replicas: 0 }), "off Scaled to zero"],
  ["a paused rollout", workload("Deployment", { updatedReplicas: 1 }, { paused: true }), "off Paused"],
  ["an old generation's failure", workload("Deployment", { observedGeneration: 1, conditions: [is("ReplicaFailure=True")] }, { generation: 2 }), "busy Updating, then Not picked up"],
  ["a Deployment with no status", workload("Deployment", { observedGeneration: undefined }), "busy Updating, then Not picked up"],
  ["a StatefulSet in a rollout", workload("StatefulSet", { updatedReplicas: 1 }), "busy Rolling out, then Stuck rolling out"],
  ["a partitioned StatefulSet", workload("StatefulSet", { updatedReplicas: 1 }, { updateStrategy: { rollingUpdate: { partition: 2 } } }), "ok Available"],
  ["a StatefulSet updated on delete", workload("StatefulSet", { updatedReplicas: 0 }, { updateStrategy: { type: "OnDelete" } }), "ok Available"],
  ["a ReplicaSet, which counts no updates", workload("ReplicaSet", { updatedReplicas: undefined }), "ok Available"],
  ["a failed Job", job(failedJob), "bad Failed"],
  ["a Job that retries", job({ failed: 2 }), "busy Retrying"],
  ["a Job with no pod", job({}), "busy Starting, then Not started"],
  ["a suspended Job", job({}, { suspend: true }), "off Suspended"],
  ["a complete Job", job({ failed: 1, conditions: [is("Complete=True")] }), "ok Complete"],
  ["a ready pod", pod(), "ok Ready"],
  ["a pod that crashed long ago", pod({ ready: true, restartCount: 9, lastState: oom.state }), "ok Ready"],
  ["a crash-looping pod", pod(crashLoop), "bad Crash-looping"],
  ["a pod that has exited once", pod({ state: crashLoop.lastState }), "busy Not ready yet, then Not ready"],
  ["an OOM-killed pod", pod(oom), "bad Out of memory"],
  ["a ready pod whose init container outlived an OOM kill", summaryOf("Pod", { status: { phase: "Running", conditions: [is("Ready=True")], initContainerStatuses: [{ name: "init", state: { terminated: { reason: "OOMKilled", exitCode: 0 } } }] } }), "ok Ready"],
  ["a pod that loops on OOM", pod({ ...crashLoop, lastState: oom.state }), "bad Out of memory"],
  ["a Job's crashing pod", pod(crashLoop, ofJob), "busy Retrying"],
  ["a Job's failed pod", summaryOf("Pod", { metadata: ofJob, status: { phase: "Failed" } }), "off Failed"],
  ["a failed pod with no owner", summaryOf("Pod", { status: { phase: "Failed" } }), "bad Failed"],
  ["a pod with no image", pod(waiting("ImagePullBackOff")), "bad Unable to pull an image"],
  ["a pod with no Secret", pod(waiting("CreateContainerConfigError")), "bad Unable to start"],
  ["a pod with no room", pending([is("PodScheduled=False/Unschedulable")]), "busy Pending, then Unschedulable"],
  ["a pod that no scheduler has seen", pending([]), "busy Pending, then Not scheduled"],
  ["a pod being deleted", pod(crashLoop, { deletionTimestamp: at(0) }), "busy Terminating, then Stuck terminating"],
  ["a Ready node", node([is("Ready=True"), is("DiskPressure=False")]), "ok Ready"],
  ["a cordoned node", node([is("Ready=True")], { unschedulable: true }), "ok Ready, cordoned"],
  ["a silent node", node([is("Ready=Unknown/NodeStatusUnknown")]), "bad Not ready"],
  ["a node that fell", node(notReadyAt(3600), {}, made), "bad Not ready"],
  ["a new node", node(notReadyAt(1), {}, made), "busy Joining, then Not ready"],
  ["a drained node", node([is("Ready=Unknown")], { unschedulable: true }), "busy Out of service, then Not ready"],
  ["a full node", node([is("Ready=True"), is("DiskPressure=True"), is("MemoryPressure=True")]), "warn Under memory and disk pressure"],
  ["a dead APIService", summaryOf("APIService.apiregistration.k8s.io", { status: { conditions: [is("Available=False/MissingEndpoints")] } }), "bad Unavailable"],
  ["an autoscaler with no metrics", summaryOf("HorizontalPodAutoscaler.autoscaling", { status: { conditions: [is("ScalingActive=False/FailedGetResourceMetric")] } }), "busy Waiting, then Unable to scale"],
  ["a ConfigMap", summaryOf("ConfigMap", {}), "off Not judged"],
  ["a custom kind named Node", summaryOf("Node.example.com", {}), "off Not judged"],
  ["a condition of unknown polarity", custom([is("Frobnicated=True"), is("Blocked=False")]), "off Not judged"],
  ["a failure that is absent", custom([is("Degraded=False")]), "off Not judged"],
  ["a Ready custom resource", custom([is("Ready=True"), is("Stalled=False")]), "ok Ready"],
  ["a stalled one", custom([is("Ready=True"), is("Stalled=True")]), "bad Stalled"],
  ["one whose reason is a failure", custom([is("Ready=False/ReconciliationFailed")]), "bad Not ready"],
  ["one whose reason is not", custom([is("Ready=False/Issuing")]), "busy Progressing, then Not ready"],
  ["one that was Ready a generation ago", custom([is("Ready=True", { observedGeneration: 1 })], 2), "busy Updating, then Not picked up"],
  ["one whose status is a generation old", custom([is("Ready=True")], 2, { observedGeneration: 1 }), "busy Updating, then Not picked up"],
  ["a stopped virtual machine", summaryOf("VirtualMachine.kubevirt.io", { status: { printableStatus: "Stopped", conditions: [is("Ready=False")] } }), "off Stopped"],
])("%s is judged as it should be", (_, summary, expected) => {
  expect(judged(summary)).toBe(expected);
});

test.each([
  ["VirtualMachine", 2, "busy", "it runs generation 1, and 2 needs a restart"],
  [
    "Application",
    1,
    "bad",
    "Argo CD says Degraded, with ComparisonError: a values file is missing",
  ],
  ["HTTPRoute", 1, "bad", "NotAllowedByListeners: by edge"],
])("a %s's health is read from outside its conditions", (kind, generation, tone, reason) => {
  const { group, status } = reported[kind];
  const summary = summaryOf(`${kind}.${group}`, { metadata: { generation }, status });
  expect(readVerdict(judgeObject(summary))).toMatchObject({ reading: { tone }, reason });
});
