import { subjectsOf } from "../core/health";
import { ownerOfRow, routingLabels } from "../core/ownership";
import { selectsEvent } from "../core/selection";
import { kindOf, tableNames, type State, type TableName } from "../core/state";
import { hasLabels, type Labels } from "../model/labels";
import type { Alert, AlertKind } from "./alert";
import { subjectPlace } from "./read-alert";
import { matcher, type Matcher } from "./silence";

/** A finding is a row only while it is raised. These are the rows that it would be about. */
const ABOUT: Partial<Record<AlertKind, TableName>> = {
  gateway_disagreement: "nodes",
  gateway_flapping: "nodes",
  no_node_reachable: "watches",
};

/** The names of all that could alert and that a silence would then cover, with what alerts now first. */
export function coveredBy(silence: Matcher, state: State, alerts: readonly Alert[]): string[] {
  const tables = tableNames.flatMap((table) =>
    kindOf(table)
      .alerts.filter(({ kind }) => (silence.kind ?? kind) === kind)
      .map(({ kind }) => ABOUT[kind] ?? table),
  );
  const rows = [...new Set(tables)].flatMap((table) =>
    subjectsOf(state, table).map(({ key, name, context = "" }) => ({
      kind: silence.kind ?? "",
      subject: key,
      name: table === "nodes" ? `${name} in ${context}` : name,
      labels: routingLabels(ownerOfRow(state, table, key)),
    })),
  );
  return [...new Set([...alerts, ...rows].filter(matcher(silence)).map(({ name }) => name))];
}

/** As on the Overview: with the alerts of what the selected things are seen through, and our own. */
export function selectsAlert(state: State, selector: Labels): (alert: Alert) => boolean {
  const isSelected = selectsEvent(state, selector);
  return (alert) => {
    const { labels = {} } = alert;
    if (hasLabels(labels, selector)) return true;
    if (labels.upstream !== undefined) return false;
    const { source: watch } = labels;
    return isSelected({
      place: watch === undefined ? subjectPlace(alert) : { view: "watches", watch },
    });
  };
}
