import { summariseObject } from "@/server/sources/kubernetes/summarise-object";

/** A condition from "Ready=False/KubeletNotReady". */
export function is(text, more = {}) {
  const [type, status, reason] = text.split(/[=/]/);
  return { type, status, reason, ...more };
}

/** The summary of an object of a type such as "Deployment.apps". */
export function summaryOf(type, { metadata = {}, ...rest }) {
  const [kind, ...group] = type.split(".");
  const object = { metadata: { uid: "u", ...metadata }, ...rest };
  return summariseObject(kind, object, {
    group: group.join(".") || undefined,
    eventMessages: true,
  });
}

/** A workload that wants 3 replicas and has them, but for what `status` says. */
export function workload(kind, status = {}, { generation = 1, ...spec } = {}) {
  const counts = { replicas: 3, updatedReplicas: 3, readyReplicas: 3, availableReplicas: 3 };
  return summaryOf(`${kind}.apps`, {
    metadata: { generation },
    spec: { replicas: 3, ...spec },
    status: { observedGeneration: generation, ...counts, ...status },
  });
}

/** A running pod with one container, which is ready if nothing is said of it. */
export function pod(container = undefined, { nodeName = "n1", ...metadata } = {}) {
  const status = {
    phase: "Running",
    conditions: [is(container?.ready === undefined && container ? "Ready=False" : "Ready=True")],
    containerStatuses: [{ name: "app", restartCount: 0, ...container }],
  };
  return summaryOf("Pod", { metadata, spec: { nodeName }, status });
}

export const crashLoop = {
  restartCount: 4,
  state: { waiting: { reason: "CrashLoopBackOff" } },
  lastState: { terminated: { reason: "Error", exitCode: 1 } },
};

export function node(conditions, spec = {}, metadata = {}) {
  return summaryOf("Node", { metadata, spec, status: { conditions } });
}
