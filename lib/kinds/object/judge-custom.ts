import type { Condition, KubeSummary } from "../watch/kube-summary";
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

/** Whether True is good depends on the type. A type that is in neither list says nothing. */
const BAD_WHEN_TRUE = new Map([
  ["Stalled", "Stalled"],
  ["Failed", "Failed"],
  ["Failure", "Failed"],
  ["Degraded", "Degraded"],
]);
const GOOD_WHEN_TRUE = new Map([
  ["Accepted", "Not accepted"],
  ["ResolvedRefs", "Unresolved"],
  ["Ready", "Not ready"],
  ["Available", "Unavailable"],
  ["Healthy", "Unhealthy"],
  ["Programmed", "Not programmed"],
  ["Synced", "Not synced"],
  ["Succeeded", "Failed"],
]);
/** These are answers and not stages: False is final. */
const DECISIONS = ["Accepted", "ResolvedRefs", "Succeeded"];
const STATES_FAILURE = /fail|error|invalid|denied|exceeded/i;

/** Any kind that keeps to the conventions for conditions, its own or each of its parents'. */
export function judgeConditions(object: KubeSummary): Verdict {
  const { generation = 0, parents = [], paused } = object;
  if (paused) return neutral("Suspended");
  const all = [
    ...(object.conditions ?? []),
    ...parents.flatMap(({ name = "a parent", conditions }) =>
      conditions.map((one) => ({
        ...one,
        message: [`by ${name}`, one.message].filter(Boolean).join(": "),
      })),
    ),
  ];
  const isCurrent = ({ observedGeneration = generation }: Condition) =>
    observedGeneration >= generation;
  const conditions = all.filter(isCurrent);
  const good = [...GOOD_WHEN_TRUE.keys()].flatMap((type) =>
    conditions.filter((one) => one.type === type),
  );
  const troubleOf = (one: Condition) =>
    stated("bad", BAD_WHEN_TRUE.get(one.type) ?? GOOD_WHEN_TRUE.get(one.type) ?? one.type, one);

  const failure =
    conditions.find(({ type, status }) => BAD_WHEN_TRUE.has(type) && status === "True") ??
    good.find(
      ({ type, status, reason = "" }) =>
        status === "False" && (DECISIONS.includes(type) || STATES_FAILURE.test(reason)),
    );
  if (failure) return failing(troubleOf(failure));

  const unmet = good.find(({ status }) => status !== "True");
  if (unmet?.type === "Succeeded") {
    return { is: "passing", label: "Running", reason: unmet.message ?? "" };
  }
  if (unmet) return passing("Progressing", troubleOf(unmet), { since: unmet.lastTransitionTime });
  const reconciling = find({ conditions }, "Reconciling", "True");
  if (reconciling) return passing("Reconciling", stated("warn", "Stuck reconciling", reconciling));

  const best = good.find(({ type }) => !DECISIONS.includes(type)) ?? good[0];
  if (best) return healthy(best.type);
  if (!all.some(({ type }) => GOOD_WHEN_TRUE.has(type))) return neutral("Not judged");
  const reason = `no controller has picked up generation ${generation}`;
  return passing("Updating", { tone: "warn", label: "Not picked up", reason }, { outdated: true });
}

/** Argo CD has judged it already. Being out of sync is often on purpose, and is no trouble. */
export function judgeApplication(application: KubeSummary): Verdict {
  const { health, conditions = [] } = application;
  const error = conditions.find(({ type }) => type.endsWith("Error"));
  const told = (tone: Trouble["tone"], label: string): Trouble => ({
    tone,
    label,
    reason: [`Argo CD says ${health?.status ?? "nothing"}`, error?.type]
      .filter(Boolean)
      .join(", with "),
    message: error?.message ?? health?.message,
    condition: error?.type,
  });
  if (health?.status === "Degraded") return failing(told("bad", "Degraded"));
  if (error) return failing(told("warn", "Unable to sync"));
  switch (health?.status) {
    case undefined:
      return judgeConditions(application);
    case "Healthy":
      return healthy("Healthy");
    case "Progressing":
      // It turns Degraded by itself when a rollout passes its deadline.
      return { is: "passing", label: "Progressing", reason: health.message ?? "" };
    case "Missing":
      return passing("Missing", told("warn", "Missing resources"));
    default:
      return neutral(health?.status ?? "Not judged");
  }
}

/** A machine that is stopped is not Ready, and nothing is wrong with it. */
export function judgeVirtualMachine(machine: KubeSummary): Verdict {
  const { printableStatus: status = "", observedGeneration = 0, desiredGeneration = 0 } = machine;
  if (status === "Stopped" || status === "Paused") return neutral(status);
  if (/^Err|(Error|BackOff)$/.test(status)) {
    return failing({ tone: "bad", label: "Unable to run", reason: status });
  }
  const verdict = judgeConditions(machine);
  if (verdict.is !== "healthy" || observedGeneration >= desiredGeneration) return verdict;
  const reason = `it runs generation ${observedGeneration}, and ${desiredGeneration} needs a restart`;
  return { is: "passing", label: "Awaiting a restart", reason };
}
