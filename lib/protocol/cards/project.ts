import { byTable, emptyState, kindOf, type State } from "@/lib/core/state";
import { redactGap, redactSlowdown, type ServerRun } from "@/lib/kinds/run/run";
import { gistOf, type CardScope } from "@/lib/model/card";
import { search } from "@/lib/util/search";
import type { Card } from "./card";

export function cardScope({ view, q }: Card, state: State): CardScope {
  const matches = search(q);
  const scope: CardScope = {
    state,
    is: (views) => views.includes(view),
    picks: (views, ...names) => scope.is(views) && matches(...names),
    shows(table, key) {
      const row = key === undefined ? undefined : state[table].get(key);
      return row !== undefined && kindOf(table).isOnCard(row, scope);
    },
  };
  return scope;
}

/** All of a state that a card may see. */
export function project(state: State, card: Card): State {
  const scope = cardScope(card, state);
  const tables = byTable((table) => {
    const { isOnCard, forCard, keyOf } = kindOf(table);
    const shown = [...state[table].values()].filter((row) => isOnCard(row, scope));
    return new Map(shown.map((row) => forCard(row, scope)).map((row) => [keyOf(row), row]));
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
