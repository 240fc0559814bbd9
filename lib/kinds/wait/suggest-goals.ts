import type { Summary } from "@/lib/model/fields";
import { kubeSummary } from "../watch/kube-summary";
import { ROLLOUT_KINDS } from "./judge-rollout";

const NAMES_TROUBLE = /(Pressure|Unavailable|Failure|Failed|Degraded|Stalled)$/;

/** The `--for` forms that suit an object, the likeliest first. With no summary there is no object. */
export function suggestGoals(summary: Summary | undefined): [string, ...string[]] {
  if (!summary) return ["create"];
  const { kind = "", conditions = [] } = kubeSummary.safeParse(summary).data ?? {};
  const forms = conditions
    .toSorted((a, b) => Number(b.type === "Ready") - Number(a.type === "Ready"))
    .map(({ type }) => `condition=${type}${NAMES_TROUBLE.test(type) ? "=False" : ""}`);
  // A running Job has no conditions yet.
  const own = ROLLOUT_KINDS.includes(kind)
    ? ["rollout"]
    : kind === "Job"
      ? ["condition=Complete"]
      : [];
  const [first = "delete", ...others] = new Set([...own, ...forms, "delete"]);
  return [first, ...others];
}
