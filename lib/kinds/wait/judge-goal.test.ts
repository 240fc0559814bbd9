import { describe, expect, test } from "vitest";
import { judgeGoal } from "./judge-goal";
import { parseGoals } from "./parse-goals";

const judge = (text, object) => judgeGoal(parseGoals([text])[0], object);
const READY_PATH = 'jsonpath={.status.conditions[?(@.type=="Ready")].status}=True';

describe("fields and conditions", () => {
  const pod = {
    kind: "Pod",
    spec: {
      containers: [{ image: "a" }, { image: "b" }],
      hostNetwork: false,
      priority: 0,
      x: null,
    },
    status: { conditions: ["junk", { type: "Ready", status: "False", reason: "Starting" }] },
  };

  test.each([
    ["condition=ready=FALSE", "met", "Ready is False (Starting)"],
    ["condition=Ready", "pending", "Ready is False (Starting)"],
    ["condition=Redy", "pending", "it has no condition Redy, only Ready"],
    [READY_PATH, "pending", 'is "False"'],
    ["jsonpath={.spec.containers[-1].image}=b", "met", 'is "b"'],
    ["jsonpath={.spec.containers[-1].image}=B", "pending", 'is "b"'],
    ["jsonpath={.spec.containers[2].image}", "pending", "is not set"],
    ["jsonpath={.spec.hostNetwork}=false", "met", 'is "false"'],
    ["jsonpath={.spec.priority}", "met", 'is "0"'],
    ["jsonpath={.spec.containers}", "met", "is set"],
    ["jsonpath={.spec.x}", "pending", "is not set"],
    ["jsonpath={.spec.constructor}", "pending", "is not set"],
    ["jsonpath={.spec.containers.length}", "pending", "is not set"],
    ["jsonpath={.spec.containers}=a", "failed", "an object or a list"],
    ["rollout", "failed", "and not Pod"],
  ])("%s is %s", (text, state, seen) => {
    expect(judge(text, pod)).toEqual({ state, seen: expect.stringContaining(seen) });
  });

  test("a filter that matches twice fails, as in kubectl", () => {
    const twice = { a: [{ b: 1 }, { b: 1 }] };
    expect(judge("jsonpath={.a[?(@.b==1)].b}=1", twice).state).toBe("failed");
  });

  test("a Secret's value is tested and never shown", () => {
    const secret = { kind: "Secret", data: { key: "hunter2" } };
    expect(judge("jsonpath={.data.key}=x", secret)).toEqual({
      state: "pending",
      seen: "{.data.key} is set",
    });
    expect(judge("jsonpath={.data.key}=hunter2", secret).state).toBe("met");
  });
});

describe.each(["condition=Ready", READY_PATH])("%s at generation 2", (text) => {
  test.each([
    [undefined, undefined, "met"],
    [undefined, 1, "pending"],
    [undefined, 2, "met"],
    [1, 2, "pending"],
    [2, 1, "met"],
  ])("with the condition at %s and the status at %s is %s", (own, observedGeneration, state) => {
    const conditions = [{ type: "Ready", status: "True", observedGeneration: own }];
    const object = { metadata: { generation: 2 }, status: { observedGeneration, conditions } };
    expect(judge(text, object).state).toBe(state);
  });
});

test("a VirtualMachine whose observedGeneration stays behind is met only if that is ignored", () => {
  // Written after a public bug report against KubeVirt.
  const conditions = [{ type: "Ready", status: "True" }];
  const status = { observedGeneration: 1, desiredGeneration: 2, conditions };
  const machine = { kind: "VirtualMachine", metadata: { generation: 2 }, status };
  const [goal] = parseGoals(["condition=Ready"]);
  expect(judgeGoal(goal, machine)).toMatchObject({ state: "pending", isHeldUp: true });
  expect(judgeGoal(goal, machine, { ignoreGeneration: true }).state).toBe("met");
});

test("a path outside the status does not wait for a controller", () => {
  const object = { metadata: { generation: 2 }, spec: { a: 1 }, status: { observedGeneration: 1 } };
  expect(judge("jsonpath={.spec.a}=1", object).state).toBe("met");
});

describe("rollout", () => {
  const done = { replicas: 3, updatedReplicas: 3, availableReplicas: 3 };
  const conditions = [{ type: "Progressing", status: "False", reason: "ProgressDeadlineExceeded" }];
  const partitioned = { updateStrategy: { rollingUpdate: { partition: 2 } } };
  const daemons = { desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2 };

  test.each([
    ["Deployment", "met", {}, done],
    ["Deployment", "met", { replicas: 0 }, {}],
    ["Deployment", "pending", { replicas: 0 }, { observedGeneration: undefined }],
    ["Deployment", "pending", {}, { ...done, observedGeneration: 1 }],
    ["Deployment", "pending", {}, { ...done, updatedReplicas: 1 }],
    ["Deployment", "pending", {}, { ...done, replicas: 4 }],
    ["Deployment", "pending", {}, { ...done, availableReplicas: 2 }],
    ["Deployment", "failed", {}, { conditions }],
    ["Deployment", "pending", {}, { conditions, observedGeneration: 1 }],
    ["StatefulSet", "pending", {}, { updatedReplicas: 1, readyReplicas: 3 }],
    ["StatefulSet", "met", partitioned, { updatedReplicas: 1, readyReplicas: 3 }],
    ["StatefulSet", "pending", partitioned, { updatedReplicas: 1, readyReplicas: 2 }],
    ["DaemonSet", "met", {}, daemons],
    ["DaemonSet", "pending", {}, { ...daemons, updatedNumberScheduled: 1 }],
    ["DaemonSet", "pending", {}, { ...daemons, numberAvailable: 1 }],
  ])("of a %s is %s with %j and %j", (kind, state, spec, status) => {
    const object = {
      kind,
      metadata: { generation: 2 },
      spec: { replicas: 3, ...spec },
      status: { observedGeneration: 2, ...status },
    };
    expect(judge("rollout", object).state).toBe(state);
  });
});

test.each([
  ["{.a[?(@.n!=1)].n}=2", "met"],
  ["{.a[?(@.n>=2)].n}=2", "met"],
  ["{.a[?(@.n<=1)].n}=1", "met"],
  ['{.a[?(@.n>"1")].n}', "pending"],
  ["{.a[?(@.n==@.m)].n}=2", "met"],
  ["{.a[5:9]}", "pending"],
  ["{.a[::2].n}=1", "met"],
  ["{..n}", "failed"],
])("the path %s is %s", (path, state) => {
  expect(judge(`jsonpath=${path}`, { a: [{ n: 1 }, { n: 2, m: 2 }] }).state).toBe(state);
});

describe("a state that an object never leaves", () => {
  const holding = (...types) => ({ conditions: types.map((type) => ({ type, status: "True" })) });
  const groups = { Job: "batch", CertificateSigningRequest: "certificates.k8s.io" };
  const exited = {
    phase: "Failed",
    containerStatuses: [{ state: { terminated: { exitCode: 1 } } }],
  };
  const exitCode = "jsonpath={.status.containerStatuses[0].state.terminated.exitCode}=0";

  test.each([
    ["Job", holding("Failed"), "condition=complete", "failed"],
    ["Job", holding("Failed"), "condition=failed", "met"],
    ["Job", holding("Failed"), "jsonpath={.status.succeeded}=1", "failed"],
    ["Job", holding("Failed"), "jsonpath={.metadata.labels.seen}", "pending"],
    ["Job", holding("Failed"), "delete", "pending"],
    ["Job", holding("FailureTarget"), "condition=complete", "failed"],
    ["Job", holding("FailureTarget"), "condition=failed", "pending"],
    ["Job", holding("Complete"), "condition=failed", "failed"],
    ["Job", holding("SuccessCriteriaMet"), "condition=failed", "failed"],
    ["Job", holding("SuccessCriteriaMet"), "condition=complete", "pending"],
    ["Job", { ...holding("Suspended"), failed: 3 }, "condition=complete", "pending"],
    ["Pod", { phase: "Succeeded" }, "condition=Ready", "failed"],
    ["Pod", { phase: "Failed" }, READY_PATH, "failed"],
    ["Pod", { phase: "Failed" }, "jsonpath={.status.phase}=Succeeded", "failed"],
    ["Pod", { phase: "Failed", ...holding("Ready") }, "condition=Ready=false", "pending"],
    ["Pod", exited, exitCode, "failed"],
    ["Pod", { ...exited, phase: "Running" }, exitCode, "pending"],
    ["Pod", { phase: "Pending" }, "condition=Ready", "pending"],
    ["Namespace", { phase: "Terminating" }, "jsonpath={.status.phase}=Active", "failed"],
    ["CertificateSigningRequest", holding("Denied"), "condition=Approved", "failed"],
    ["CertificateSigningRequest", holding("Approved"), "condition=Denied", "failed"],
    ["CertificateSigningRequest", holding("Approved"), "jsonpath={.status.certificate}", "pending"],
    [
      "CertificateSigningRequest",
      holding("Approved", "Failed"),
      "jsonpath={.status.certificate}",
      "failed",
    ],
  ])("a %s with %j leaves %s %s", (kind, status, text, state) => {
    expect(judgeGoal(parseGoals([text])[0], { kind, status }, { group: groups[kind] }).state).toBe(
      state,
    );
  });

  test("is not assumed of another group's Job", () => {
    const job = { kind: "Job", status: holding("Failed") };
    const [goal] = parseGoals(["condition=Complete"]);
    expect(judgeGoal(goal, job, { group: "batch.volcano.sh" }).state).toBe("pending");
  });
});
