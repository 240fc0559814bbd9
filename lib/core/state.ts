import { z } from "zod";
import { kinds } from "../kinds";
import { gap, runRow } from "../kinds/run/run";
import { tones } from "../model/assessment";
import { count, time } from "../model/fields";
import type { EventSchema, Kind } from "../model/kind";
import type { Table } from "../model/table";

export type TableName = keyof typeof kinds;
type RowOf<Name extends TableName> = ReturnType<(typeof kinds)[Name]["forCard"]>;

export const tableNames = Object.keys(kinds) as TableName[];

/** What code that is the same for every kind knows of a row. */
export type AnyRow = Record<string, unknown>;

/** The one place where a kind's types are forgotten. Give it only rows of its own table. */
export function kindOf(table: TableName): Kind<AnyRow, readonly EventSchema[]> {
  return kinds[table] as unknown as Kind<AnyRow, readonly EventSchema[]>;
}

/** A value for each table. The caller says what they come to, since each has a type of its own. */
export function byTable(make: (table: TableName) => unknown): object {
  return Object.fromEntries(tableNames.map((table) => [table, make(table)]));
}

const head = z.object({
  seq: count,
  at: time,
  run: runRow,
  gaps: z.array(gap).readonly(),
  /** Set for a moment inside a gap: the verdict as it stood when Watchglass last looked. */
  lastKnown: z.object({ at: time, tone: z.enum(tones), headline: z.string() }).optional(),
});
type Head = z.infer<typeof head>;

type Tables = { [Name in TableName]: ReadonlyMap<string, RowOf<Name>> };
type Lists = { [Name in TableName]: RowOf<Name>[] };

export interface State extends Head, Tables {}

/** The state as JSON: each table is an array. */
export interface Snapshot extends Head, Lists {}

type DraftTables = { [Name in TableName]: Table<RowOf<Name>> };

/** A state that is being changed. The state that it was opened from stays as it was. */
export interface Draft extends Head, DraftTables {}

/** What a state and a draft have in common. */
export type Readable = Pick<Head, "at"> & {
  [Name in TableName]: Pick<Table<RowOf<Name>>, "get" | "values">;
};

/** A state that comes from a file is checked before anything folds or draws it. */
export const snapshotSchema = head.extend(
  byTable((table) => z.array(kinds[table].row).default([])),
) as unknown as z.ZodType<Snapshot>;

export function toSnapshot(state: State): Snapshot {
  return { ...state, ...byTable((table) => [...state[table].values()]) } as unknown as Snapshot;
}

/** A snapshot from before a kind existed has no table for it. */
export function fromSnapshot(snapshot: Head & Partial<Lists>): State {
  const tables = byTable((table) => {
    const { keyOf } = kindOf(table);
    return new Map(snapshot[table]?.map((row) => [keyOf(row), row]));
  });
  return { ...snapshot, ...tables } as unknown as State;
}

const never = "1970-01-01T00:00:00.000Z";

export const emptyState = fromSnapshot({
  seq: 0,
  at: never,
  run: { id: "", startedAt: never, demo: false },
  gaps: [],
});
