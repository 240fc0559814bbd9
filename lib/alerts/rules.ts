import { kindOf, tableNames } from "../core/state";
import { runKind } from "../kinds/run/kind";
import type { AlertRule } from "../model/alert-rule";

const isWarning = ({ severity }: AlertRule) => Number(severity === "warning");
/** What a watch sees matters more than the watch. */
const tables = tableNames.toSorted((a, b) => Number(a === "watches") - Number(b === "watches"));

/** Gravest first. */
export const alertRules = [runKind, ...tables.map(kindOf)]
  .flatMap(({ alerts }) => alerts)
  .sort((a, b) => isWarning(a) - isWarning(b));

const byKind = new Map(alertRules.map((rule) => [rule.kind, rule]));
const byFault = new Map(
  alertRules.flatMap((rule) => (rule.faults ?? [rule.kind]).map((fault) => [fault, rule] as const)),
);

export function ruleOf(alertKind: string): AlertRule {
  const rule = byKind.get(alertKind);
  if (!rule) throw new Error(`there is no kind of alert named ${alertKind}`);
  return rule;
}

/** The rule by which a kind of fault pages, if it does. */
export function ruleFor(faultKind: string): AlertRule | undefined {
  return byFault.get(faultKind);
}

const byForerunner = new Map(alertRules.map((rule) => [rule.follows?.fault, rule]));

/** The rule by which a kind of fault will page once its threshold has run, if it will. */
export function ruleAfter(faultKind: string): AlertRule | undefined {
  return byForerunner.get(faultKind);
}

export function isAsSevere(kind: string, other: string): boolean {
  return isWarning(ruleOf(kind)) <= isWarning(ruleOf(other));
}
