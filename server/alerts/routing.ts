import type { Routed } from "@/lib/alerts/alert";
import { ruleOf } from "@/lib/alerts/rules";
import { hasLabels } from "@/lib/model/labels";
import type { ReceiverConfig } from "../config/config";

export type Route = Pick<ReceiverConfig, "name" | "kinds" | "match" | "minSeverity">;

export function takes({ kinds, match, minSeverity }: Route, { kind, labels }: Routed): boolean {
  const isGrave = minSeverity !== "critical" || ruleOf(kind).severity === "critical";
  return isGrave && kinds.includes(kind) && hasLabels(labels, match);
}
