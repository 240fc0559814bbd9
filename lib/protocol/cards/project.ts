import { ownerOf, routingLabels } from "@/lib/core/ownership";
import {
  byTable,
  emptyState,
  kindOf,
  type AnyRow,
  type State,
  type TableName,
} from "@/lib/core/state";
import { redactGap, redactSlowdown, type ServerRun } from "@/lib/kinds/run/run";
import { gistOf, type CardScope } from "@/lib/model/card";
import { hasLabels } from "@/lib/model/labels";
import { search } from "@/lib/util/search";
import { hasSelector, type Card } from "./card";

export function cardScope(card: Card, state: State): CardScope {
  const matches = search(card.q);
  const isLimited = hasSelector(card);

  /**
   * Held here for every kind. A view's selector also takes in what its things are seen through, and
   * a card must not: it is told that their config is stale, and not whose watch is down.
   */
  function hasItsLabels(table: TableName, row: AnyRow): boolean {
    // It names nothing and is nobody's, and it is on a card only beside a node that it slows.
    if ("kind" in row && row.kind === "probes_slowed") return true;
    return hasLabels(routingLabels(ownerOf(state, kindOf(table).belongsTo(row))), card.labels);
  }

  const scope: CardScope = {
    state,
    is: (views) => views.includes(card.view),
    picks: (views, ...names) => scope.is(views) && matches(...names),
    shows(table, key) {
      const row = key === undefined ? undefined : state[table].get(key);
      if (row === undefined || (isLimited && !hasItsLabels(table, row))) return false;
      return kindOf(table).isOnCard(row, scope);
    },
  };
  return scope;
}

/** All of a state that a card may see. */
export function project(state: State, card: Card): State {
  const scope = cardScope(card, state);
  const tables = byTable((table) => {
    const { forCard, keyOf } = kindOf(table);
    const shown = [...state[table]].filter(([key]) => scope.shows(table, key));
    return new Map(shown.map(([, row]) => forCard(row, scope)).map((row) => [keyOf(row), row]));
  });
  const { seq, at, run, gaps } = state;
  return { ...emptyState, ...tables, seq, at, run: projectRun(run), gaps: gaps.map(redactGap) };
}

function projectRun(run: ServerRun): ServerRun {
  const { id, startedAt, demo, incident, clockLeadMs, stretchedSince } = run;
  const stretch = redactSlowdown(run.stretch);
  const stopped = run.recordingStopped;
  const recordingStopped = stopped && { at: stopped.at, error: gistOf(stopped.error) };
  return { id, startedAt, demo, incident, clockLeadMs, stretch, stretchedSince, recordingStopped };
}
