import { kinds } from "../kinds";
import { sourceOf } from "../kinds/upstream/upstream";
import { sourceOfWatch } from "../model/assessment";
import type { Description } from "../model/kind";
import { formatLabels, hasLabels, labelOf, type Belonging, type Labels } from "../model/labels";
import { compareNames } from "../util/format";
import { finish, stepThrough, type Steps } from "../util/steps";
import { ownerOf, routingLabels, shownAt } from "./ownership";
import { kindOf, tableNames, type AnyRow, type State } from "./state";

/**
 * A test for whether a label selector takes something in. Beside what has the labels, it takes what
 * those things are seen through, since a team's view that hid a dead watch would show stale as fresh.
 */
export function selects(state: State, selector: Labels): (belonging: Belonging) => boolean {
  const matches = (belonging: Belonging) =>
    hasLabels(routingLabels(ownerOf(state, belonging)), selector);
  const upstreams = [...state.upstreams.keys()].filter((upstream) => matches({ upstream }));
  const sources = new Set(upstreams.map(sourceOf));
  const clusters = new Map(Object.entries(state.run.owners?.clusters ?? {}));

  /** Healthy objects are not in the state, so any cluster that leaves a label to them may have some. */
  function mayHold(cluster: string): boolean {
    const own = routingLabels(ownerOf(state, { cluster }));
    const open = clusters.get(cluster)?.labelsFrom ?? [];
    return Object.entries(selector).every(
      ([name, value]) => (labelOf(own, name) ?? (open.includes(name) && value)) === value,
    );
  }

  return (belonging) => {
    if (matches(belonging)) return true;
    const { upstream, watch, source } = belonging;
    if (watch !== undefined) return sources.has(watch) || mayHold(sourceOfWatch(watch));
    return upstream === undefined && source !== undefined && sources.has(source);
  };
}

/** The same for an event in words. What is nobody's, such as a restart, concerns all. */
export function selectsEvent(
  state: State,
  selector: Labels,
): (told: Pick<Description, "place" | "labels">) => boolean {
  const isSelected = selects(state, selector);
  const objects = new Map(
    [...state.objects.values()].map((row) => [`${row.watch ?? ""} ${row.key}`, row]),
  );
  const fits = (labels: Labels) => Object.keys(labels).length === 0 || hasLabels(labels, selector);
  return ({ place, labels }) => {
    if (labels) return labels.some(fits);
    const object =
      place?.view === "watches" && objects.get(`${place.watch ?? ""} ${place.object ?? ""}`);
    const belonging = object ? kinds.objects.belongsTo(object) : shownAt(place);
    return Object.values(belonging).every((part) => part === undefined) || isSelected(belonging);
  };
}

const narrowed = new WeakMap<State, Map<string, State>>();

/**
 * The state with only the rows that a selector takes in, for lists and counts. It is not to be
 * judged, since a cause may lie outside it: give `healthOf` the whole state and the selector.
 */
export function narrow(state: State, selector: Labels | undefined): State {
  return finish(narrowing(state, selector));
}

export function* narrowing(state: State, selector: Labels | undefined): Steps<State> {
  if (!selector) return state;
  const bySelector = narrowed.get(state) ?? new Map<string, State>();
  narrowed.set(state, bySelector);
  const known = bySelector.get(formatLabels(selector));
  if (known) return known;
  const isSelected = selects(state, selector);
  const tables: Record<string, Map<string, AnyRow>> = {};
  for (const table of tableNames) {
    const { belongsTo } = kindOf(table);
    const rows = (tables[table] = new Map<string, AnyRow>());
    yield* stepThrough<[string, AnyRow]>(state[table], ([key, row]) => {
      if (isSelected(belongsTo(row))) rows.set(key, row);
    });
  }
  const result = { ...state, ...tables };
  bySelector.set(formatLabels(selector), result);
  return result;
}

/** Whether the config or any watched object gives a label. */
export function isLabelled({ run, upstreams }: Pick<State, "run" | "upstreams">): boolean {
  const owners = [run.owners?.sources, run.owners?.clusters].flatMap((all = {}) =>
    Object.values(all),
  );
  return (
    owners.some(
      ({ labels, labelsFrom = [] }) => Object.keys(labels).length + labelsFrom.length > 0,
    ) || [...upstreams.values()].some(({ labels = {} }) => Object.keys(labels).length > 0)
  );
}

/** Every label that something has, with its values: the owners' own, then `cluster` and `source`. */
export function labelChoices(state: State): [name: string, values: string[]][] {
  const owners = new Set(
    tableNames.flatMap((table) => {
      const { belongsTo } = kindOf(table);
      return [...state[table].values()].map((row) => ownerOf(state, belongsTo(row)));
    }),
  );
  const choices = new Map<string, Set<string>>();
  for (const owner of owners) {
    for (const [name, value] of Object.entries(routingLabels(owner))) {
      choices.set(name, (choices.get(name) ?? new Set<string>()).add(value));
    }
  }
  // The search is the way to one upstream among thousands.
  choices.delete("upstream");
  const isBuiltIn = (name: string) => Number(name === "cluster" || name === "source");
  return [...choices]
    .sort(([a], [b]) => isBuiltIn(a) - isBuiltIn(b) || compareNames(a, b))
    .map(([name, values]) => [name, [...values].sort(compareNames)]);
}
