import { expect, test } from "vitest";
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
