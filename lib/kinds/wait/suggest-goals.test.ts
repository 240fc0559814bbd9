import { expect, test } from "vitest";
import { suggestGoals } from "./suggest-goals";

const having = (kind, ...types) => ({
  kind,
  conditions: types.map((type) => ({ type, status: "True" })),
});

test.each([
  [having("Deployment", "Available"), ["rollout", "condition=Available", "delete"]],
  [
    having("Node", "DiskPressure", "Ready"),
    ["condition=Ready", "condition=DiskPressure=False", "delete"],
  ],
  [having("Job"), ["condition=Complete", "delete"]],
  [having("ConfigMap"), ["delete"]],
  [undefined, ["create"]],
])("%j suggests %j", (summary, goals) => {
  expect(suggestGoals(summary)).toEqual(goals);
});
