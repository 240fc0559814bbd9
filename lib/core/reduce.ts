import { runKind } from "../kinds/run/kind";
import type { Freshness, Gap } from "../kinds/run/run";
import { noReading, type Assessment, type Reading } from "../model/assessment";
import type { EventSchema, Judged } from "../model/kind";
import { Table } from "../model/table";
import { mark, type Trail } from "../model/trail";
import { groupBy } from "../util/group-by";
import type { EventType, StreamEvent } from "./events";
import { healthOf } from "./health";
import {
  byTable,
  kindOf,
  tableNames,
  type AnyRow,
  type Draft,
  type State,
  type TableName,
} from "./state";

type Handler = (event: StreamEvent, draft: Draft) => void;
export type RowId = [table: TableName, key: string];

const everyKind = [runKind, ...tableNames.map(kindOf)] as Judged<never, readonly EventSchema[]>[];

/** For each type of event, the kind that it belongs to and then those that follow it. */
const handlers = groupBy(
  everyKind
    .flatMap(({ apply, events }) =>
      Object.entries(apply).map(([type, handle]) => ({
        type,
        handle: handle as Handler,
        isOwn: events.some(({ shape }) => shape.type.value === type),
      })),
    )
    .sort((a, b) => Number(b.isOwn) - Number(a.isOwn)),
  ({ type }) => type,
);

/** The types of event that can change what is said of anything. */
export const judgedEvents = [...handlers.keys()].filter(
  (type): type is EventType => type !== "object.changed" && type !== "objects.digest",
);

/** Folds events into a state. The server, the cards and the tests all use this one function. */
export function reduce(state: State, events: Iterable<StreamEvent>): State {
  const fold = new Fold(state);
  for (const event of events) fold.apply(event);
  return fold.state();
}

/** Notes when things were last seen unchanged, which is not an event and changes no verdict. */
export function freshen(state: State, at: string, freshness: Freshness): State {
  const fold = new Fold({ ...state, at });
  fold.handle({ type: "heartbeat", seq: state.seq, at, ...freshness });
  return fold.state();
}

/** Whether time alone has turned a verdict of a fresh state, which then takes a heartbeat to record. */
export function hasTurned(state: State): boolean {
  return tableNames.some((table) => {
    const { elapse } = kindOf(table);
    return elapse && [...state[table].values()].some((row) => elapse(row, state.at, state) !== row);
  });
}

/** The state as it must be shown for a moment inside a gap. */
export function duringGap(state: State, gap: Gap): State {
  const { tone, headline } = healthOf(state);
  const fold = new Fold({ ...state, lastKnown: { at: gap.from, tone, headline } });
  fold.unobserved(gap.from);
  return fold.state();
}

/** A reduction under way, for whoever must see what each event changes. */
export class Fold {
  readonly draft: Draft;
  private changed: RowId[] = [];

  constructor(start: State) {
    const tables = byTable(
      (table) => new Table<AnyRow>(start[table], (key) => this.changed.push([table, key])),
    );
    this.draft = { ...start, ...tables } as unknown as Draft;
  }

  /** Gives the rows whose assessment may have changed, some more than once. */
  apply(event: StreamEvent): readonly RowId[] {
    if (this.changed.length > 0) this.changed = [];
    this.draft.seq = event.seq;
    this.draft.at = event.at;
    if (event.type === "run.started") this.unobserved(event.unseenSince ?? event.at);
    this.handle(event);
    if (event.type === "heartbeat") this.elapse(event.at);
    this.keepStrips();
    return this.changed;
  }

  handle(event: StreamEvent): void {
    for (const { handle } of handlers.get(event.type) ?? []) handle(event, this.draft);
  }

  /** Nobody has looked since then, so all that is known is only what was last known. */
  unobserved(since: string): void {
    for (const table of tableNames) {
      this.table(table).revise((row) => kindOf(table).unobserved(row, since, this.draft));
    }
    this.keepStrips();
  }

  state(): State {
    return { ...this.draft, ...byTable((table) => this.draft[table].rows) } as unknown as State;
  }

  private elapse(at: string): void {
    for (const table of tableNames) {
      const { elapse } = kindOf(table);
      if (elapse) this.table(table).revise((row) => elapse(row, at, this.draft));
    }
  }

  private keepStrips(): void {
    for (const [name, key] of this.changed) {
      const [kind, table] = [kindOf(name), this.table(name)];
      const row = "strip" in kind.row.shape ? table.get(key) : undefined;
      const strip = row && nextStrip(kind.strip(row), kind.assess(row, this.draft), this.draft.at);
      if (strip) table.note(key, () => ({ strip }));
    }
  }

  private table(name: TableName): Table<AnyRow> {
    return this.draft[name];
  }
}

/** Staleness is noticed late, so it is dated back to when the thing was last seen. */
export function turnedAt({ reading, since }: Assessment, now: string): string {
  return reading.tone === "stale" ? since : now;
}

function nextStrip(strip: Trail<Reading>, assessment: Assessment, now: string) {
  const { at: lastAt = "", value: last = noReading } = strip.at(-1) ?? {};
  const { tone, label } = assessment.lane === false ? noReading : assessment.reading;
  if (label === last.label && tone === last.tone) return undefined;
  const at = turnedAt(assessment, now);
  return mark(strip, at > lastAt ? at : lastAt, { tone, label });
}
