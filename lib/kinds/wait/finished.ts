import { conditionsOf, type Condition } from "../watch/kube-summary";
import { fieldOf } from "./json-path";
import type { Goal } from "./parse-goals";

/** A state that an object never leaves, and what of its status it fixes for good. */
interface FinalState {
  words: string;
  /** The conditions that can no longer turn True, in lower case. */
  neverTrue: "all" | string[];
  /** The fields of `status` that no longer change. */
  fields: string[];
}

/**
 * Why a goal that is not met never will be, if that is so. Only states that Kubernetes itself makes
 * final count: a crash loop, a lost claim or an overdue Deployment may still recover.
 */
export function whyNever(goal: Goal, object: unknown, group = ""): string | undefined {
  const state = finalStateOf(
    `${group}/${String(fieldOf(object, "kind"))}`,
    fieldOf(object, "status"),
  );
  return state && isRuledOut(goal, state) ? state.words : undefined;
}

function isRuledOut(goal: Goal, { neverTrue, fields }: FinalState): boolean {
  if (goal.kind === "condition") {
    if (neverTrue === "all") return true;
    return goal.status.toLowerCase() === "true" && neverTrue.includes(goal.type.toLowerCase());
  }
  if (goal.kind !== "jsonpath") return false;
  const [root, field = ""] = goal.steps.map((step) => (step.kind === "field" ? step.name : ""));
  if (root !== "status") return false;
  if (fields.includes(field)) return true;

  // `{.status.conditions[?(@.type=="Ready")].status}=True` is a condition by another spelling.
  const [, , filter, last] = goal.steps;
  const type = filter?.kind === "filter" && filter.test?.operator === "==" && filter.test.right;
  const isStatus = field === "conditions" && last?.kind === "field" && last.name === "status";
  if (!isStatus || typeof type !== "string" || goal.value === undefined) return false;
  return isRuledOut(
    { kind: "condition", type, status: goal.value },
    { words: "", neverTrue, fields },
  );
}

function finalStateOf(type: string, status: unknown): FinalState | undefined {
  const conditions = conditionsOf(fieldOf(status, "conditions"));
  const holding = (wanted: string) =>
    conditions.find((condition) => condition.type === wanted && condition.status === "True");
  switch (type) {
    case "batch/Job":
      return ofJob(holding);
    case "/Pod":
      return ofPod(status);
    case "certificates.k8s.io/CertificateSigningRequest":
      return ofSigningRequest(holding);
    case "/Namespace":
      return fieldOf(status, "phase") === "Terminating"
        ? { words: "the namespace is terminating", neverTrue: [], fields: ["phase"] }
        : undefined;
    default:
      return undefined;
  }
}

type Holding = (type: string) => Condition | undefined;

/** Not `active`, `ready` and `terminating`, which count pods that may still be stopping. */
const JOB_RESULTS = [
  ...["conditions", "succeeded", "failed", "startTime", "completionTime"],
  ...["completedIndexes", "failedIndexes"],
];

function ofJob(holding: Holding): FinalState | undefined {
  const ended = holding("Failed") ?? holding("Complete");
  if (ended) {
    const words = `the Job has ${ended.type === "Failed" ? "failed" : "completed"}${why(ended)}`;
    return { words, neverTrue: "all", fields: JOB_RESULTS };
  }
  // These two come first, while its last pods are being stopped.
  const failing = holding("FailureTarget");
  if (failing) {
    const neverTrue = ["complete", "successcriteriamet"];
    return { words: `the Job is failing${why(failing)}`, neverTrue, fields: ["completionTime"] };
  }
  const succeeding = holding("SuccessCriteriaMet");
  const neverTrue = ["failed", "failuretarget"];
  return succeeding && { words: `the Job has succeeded${why(succeeding)}`, neverTrue, fields: [] };
}

const POD_CONDITIONS = [
  "ready",
  "containersready",
  "initialized",
  "podreadytostartcontainers",
  "podscheduled",
];

function ofPod(status: unknown): FinalState | undefined {
  const phase = fieldOf(status, "phase");
  if (phase !== "Succeeded" && phase !== "Failed") return undefined;
  const containers = fieldOf(status, "containerStatuses");
  const haveEnded =
    Array.isArray(containers) && containers.every((each) => fieldOf(each, "state", "terminated"));
  const reason = fieldOf(status, "reason");
  return {
    words: `the Pod has ${phase.toLowerCase()}${typeof reason === "string" ? ` (${reason})` : ""}`,
    neverTrue: POD_CONDITIONS,
    fields: haveEnded ? ["phase", "containerStatuses"] : ["phase"],
  };
}

function ofSigningRequest(holding: Holding): FinalState | undefined {
  const [denied, failed, approved] = ["Denied", "Failed", "Approved"].map(holding);
  const ended = denied ?? failed ?? approved;
  if (!ended) return undefined;
  return {
    words: `the request ${ended === failed ? "has failed" : `was ${ended.type.toLowerCase()}`}${why(ended)}`,
    neverTrue: denied ? ["approved"] : approved ? ["denied"] : [],
    fields: ended === approved ? [] : ["certificate"],
  };
}

/** A condition's reason and message in brackets, if it has either. */
export function why({ reason, message }: Condition): string {
  const words = [reason, message].filter(Boolean).join(": ");
  return words && ` (${words})`;
}
