import { expect, test } from "vitest";
import { summaryOf } from "@/test/kube-objects";
import { summariseObject } from "./summarise-object";

test("a deployment keeps what the allow-list names, and nothing else", () => {
  const container = { image: "shop:2", env: [{ name: "KEY", value: "secret" }], args: ["secret"] };
  const deployment = {
    metadata: {
      uid: "u",
      generation: 3,
      labels: { app: "shop" },
      annotations: { applied: "secret" },
      ownerReferences: [{ kind: "App", name: "shop", uid: "o" }],
    },
    spec: { replicas: 3, template: { spec: { containers: [container, container] } } },
    status: {
      observedGeneration: 2,
      replicas: 3,
      readyReplicas: 2,
      conditions: [{ type: "Available", status: "False", token: "secret" }],
    },
  };
  expect(summariseObject("Deployment", deployment)).toStrictEqual({
    kind: "Deployment",
    uid: "u",
    generation: 3,
    observedGeneration: 2,
    labels: { app: "shop" },
    owners: [{ kind: "App", name: "shop" }],
    conditions: [{ type: "Available", status: "False" }],
    replicas: { desired: 3, current: 3, ready: 2, updated: 0, available: 0 },
    images: ["shop:2"],
  });
});

test("a custom resource that uses the same names for other things loses only those fields", () => {
  const odd = {
    metadata: {},
    spec: { replicas: { password: "secret" }, template: "secret" },
    status: {
      phase: ["secret"],
      conditions: ["secret", { type: "Ready", status: "True", reason: {} }],
    },
  };
  expect(summariseObject("Odd", odd)).toStrictEqual({
    kind: "Odd",
    conditions: [{ type: "Ready", status: "True" }],
  });
});

test("a pod keeps its node, restarts and last termination, and nothing that its container wrote", () => {
  const terminated = { reason: "OOMKilled", exitCode: 137, message: "secret" };
  const app = { name: "app", restartCount: 3, state: { running: {} }, lastState: { terminated } };
  const pod = { metadata: {}, spec: { nodeName: "n1" }, status: { containerStatuses: [app] } };
  expect(summariseObject("Pod", pod)).toStrictEqual({
    kind: "Pod",
    node: "n1",
    containers: [
      { name: "app", restarts: 3, lastTermination: { reason: "OOMKilled", exitCode: 137 } },
    ],
  });
});

test("a node keeps its taints, a Lease its holder, and an EndpointSlice its first endpoints", () => {
  const taints = [{ key: "gpu", value: "true", effect: "NoSchedule" }];
  expect(summaryOf("Node", { spec: { taints } })).toMatchObject({ taints });
  expect(summaryOf("Lease.coordination.k8s.io", { spec: { holderIdentity: "a" } }).lease).toEqual({
    holder: "a",
  });
  const up = { addresses: ["10.0.0.1"], nodeName: "n1", targetRef: { name: "web" } };
  const endpoints = [...Array(120).fill(up), { ...up, conditions: { ready: false } }];
  const slice = summaryOf("EndpointSlice.discovery.k8s.io", { endpoints });
  expect(slice.endpointCounts).toEqual({ ready: 120, total: 121 });
  expect(slice.endpoints).toEqual(
    Array(100).fill({ address: "10.0.0.1", ready: true, pod: "web", node: "n1" }),
  );
});

test("an Event is the same through either API, with its message bounded and redacted, or left out", () => {
  const about = { kind: "Pod", namespace: "shop", name: "web" };
  const message = `failed calling webhook "a.b": password=hunter2 ${"x".repeat(9000)}`;
  const core = { metadata: {}, reason: "Failed", involvedObject: about, count: 3, message };
  const newer = { reason: "Failed", regarding: about, series: { count: 3 }, note: message };
  const kept = { reason: "Failed", object: about, count: 3, webhook: "a.b" };
  const { event } = summaryOf("Event", core);
  expect(event).toEqual({ ...kept, message: expect.stringMatching(/password=\[redacted\] x+$/) });
  expect(event.message).toHaveLength(500);
  expect(summaryOf("Event.events.k8s.io", newer).event).toEqual(event);
  expect(summariseObject("Event", core, { eventMessages: false }).event).toEqual(kept);
});

test("a webhook that denies is not failing, whatever its denial quotes", () => {
  const message = 'admission webhook "a.b" denied the request: failed calling webhook "c.d"';
  expect(summaryOf("Event", { message }).event.webhook).toBeUndefined();
});
