import type { StreamEvent } from "../../core/events";
import { byTable, kindOf, tableNames } from "../../core/state";
import type { AnyRow, State, TableName } from "../../core/state";
import type { Gateway } from "../../kinds/gateway/gateway";
import type { Freshness } from "../../kinds/run/run";
import type { Upstream } from "../../kinds/upstream/upstream";
import type { Answers } from "./questions";

/**
 * The state, without what grows with the number of nodes. It has no node and no gateway's verdict,
 * and of an upstream only its name and labels. So it cannot be judged: a page asks `questions` instead.
 */
export type PageState = State & { partial: true };

/** What turns one page state into another. */
export interface StateChange extends Pick<State, "seq" | "at" | "lastKnown"> {
  run?: State["run"];
  gaps?: State["gaps"];
  tables: Partial<Record<TableName, { set: AnyRow[]; removed: string[] }>>;
}

/** A page as of one moment. `GET /api/v1/page` answers with it. */
export interface Page {
  /** From the empty state. */
  change: StateChange;
  answers: Answers;
}

/** The first on a connection is whole. Each later one has what has changed since the one before. */
export interface PageUpdate {
  whole: boolean;
  change: StateChange;
  /** A row comes as it was recorded, and this says when it was last seen. */
  fresh: Freshness;
  /** `null` takes back an answer that is no longer asked for. */
  answers: { [Name in keyof Answers]?: Answers[Name] | null };
  /** What has happened since. Of the events about nodes and upstreams, only the newest in words. */
  events: StreamEvent[];
}

const noNodes: State["nodes"] = new Map();

export function pageStateOf(state: State): PageState {
  return {
    ...state,
    nodes: noNodes,
    upstreams: upstreamNames(state.upstreams),
    gateways: gatewaysAlone(state.gateways),
    partial: true,
  };
}

/** Enough to put an event or a finding in words, and to say whose it is. */
const upstreamNames = cutDown<Upstream>(({ id, name, labels, unused, staleSince }) => ({
  ...{ id, name, labels, unused, staleSince },
  ...{ addresses: [], routes: [], notes: [] },
}));

const gatewaysAlone = cutDown<Gateway>((gateway) => ({ ...gateway, verdicts: {} }));

/** A row or a table that has not changed is cut to the same object, and so is not sent again. */
function cutDown<Row extends object>(cut: (row: Row) => Row) {
  type Rows = ReadonlyMap<string, Row>;
  const [tables, rows] = [new WeakMap<Rows, Rows>(), new WeakMap<Row, Row>()];
  return (table: Rows): Rows => {
    const known = tables.get(table);
    if (known) return known;
    const kept = new Map<string, Row>();
    for (const [key, row] of table) {
      const rest = rows.get(row) ?? cut(row);
      rows.set(row, rest);
      kept.set(key, rest);
    }
    tables.set(table, kept);
    return kept;
  };
}

export function changeBetween(before: State, after: PageState): StateChange {
  const { seq, at, lastKnown, run, gaps } = after;
  const tables: StateChange["tables"] = {};
  for (const table of tableNames) {
    const was: ReadonlyMap<string, AnyRow> = before[table];
    const is: ReadonlyMap<string, AnyRow> = after[table];
    if (was === is) continue;
    const set = [...is].filter(([key, row]) => was.get(key) !== row).map(([, row]) => row);
    const removed = [...was.keys()].filter((key) => !is.has(key));
    if (set.length + removed.length > 0) tables[table] = { set, removed };
  }
  return {
    ...{ seq, at, lastKnown, tables },
    ...(run !== before.run && { run }),
    ...(gaps !== before.gaps && { gaps }),
  };
}

export function applyChange(before: State, { tables, ...head }: StateChange): PageState {
  const changed = byTable((table) => {
    const change = tables[table];
    if (!change) return before[table];
    const rows = new Map<string, AnyRow>(before[table]);
    for (const key of change.removed) rows.delete(key);
    for (const row of change.set) rows.set(kindOf(table).keyOf(row), row);
    return rows;
  });
  return { ...before, ...head, ...changed, partial: true };
}
