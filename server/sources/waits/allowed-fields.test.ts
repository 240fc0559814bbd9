import { expect, test } from "vitest";
import { parseGoals } from "@/lib/kinds/wait/parse-goals";
import { allowedFields, isAllowedPath } from "./allowed-fields";

test.each([
  [".metadata.uid", true],
  [String.raw`.metadata.labels.app\.io/name`, true],
  [".metadata.ownerReferences[0].name", true],
  [".status.readyReplicas", true],
  ['.status.conditions[?(@.type=="Ready")].reason', true],
  [".spec.template.spec.containers[0].image", true],
  [".spec.containers[*].image", true],
  ['.status.conditions[?(@.type!="Ready")].reason', true],
  [".status.conditions[?(@.type==@.token)].status", false],
  [".status.*", false],
  ["..image", false],
  [".data.password", false],
  [".metadata.annotations.note", false],
  [".spec.containers[0].env[0].value", false],
  ['.spec.containers[?(@.workingDir=="/secret")].image', false],
  ['.status.conditions[?(@.token=="guess")].status', false],
  [".status.phase.password", false],
  [".status.constructor", false],
  [".spec", false],
  [".metadata.labels", false],
])("%s is allowed: %s", (path, isAllowed) => {
  expect(isAllowedPath(parseGoals([`jsonpath={${path}}`])[0].steps)).toBe(isAllowed);
});

test("a wait is given nothing outside the allow-list, even under an allow-listed name", () => {
  const fields = allowedFields({
    metadata: { name: "web", annotations: { note: "secret" } },
    data: { password: "secret" },
    spec: { replicas: { a: "secret" }, containers: [{ image: "web:2", env: ["secret"] }] },
    status: { phase: ["secret"], conditions: [{ type: "Ready", status: "True", token: "secret" }] },
  });
  expect(fields).toEqual({
    metadata: { name: "web" },
    spec: { containers: [{ image: "web:2" }] },
    status: { conditions: [{ type: "Ready", status: "True" }] },
  });
});
