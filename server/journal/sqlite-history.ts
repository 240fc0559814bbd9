import type { Database } from "better-sqlite3";
import type { Gap } from "@/lib/model";
import type { Note } from "@/lib/note";
import type { Interval } from "@/lib/recent/spans";
import { fromSnapshot, type Snapshot } from "@/lib/state";
import { EventTable } from "./event-table";
import type { History, Mark } from "./journal";
import { ObjectTables } from "./object-tables";
import { unpack } from "./packed";
import { RollupTables } from "./rollup-tables";
import { sqlOn } from "./sql";

export type Tables = ReturnType<typeof tablesOf>;

export function tablesOf(db: Database) {
  const sql = sqlOn(db);
  const events = new EventTable(sql);
  return { sql, events, objects: new ObjectTables(sql, events), rollups: new RollupTables(sql) };
}

export function sqliteHistory({ sql, events, objects, rollups }: Tables): History {
  const overlapping = (table: "gaps" | "notes", { from, to }: Interval) =>
    sql
      .column<string>(
        `SELECT body FROM ${table} WHERE to_at >= ? AND from_at <= ? ORDER BY from_at, rowid`,
        ...[from, to],
      )
      .map((body): unknown => JSON.parse(body));

  return {
    oldest: () => sql.rows<Mark>("SELECT at, seq FROM checkpoints ORDER BY seq LIMIT 1")[0],

    checkpoint(at) {
      const text = "SELECT state FROM checkpoints WHERE at <= ? ORDER BY at DESC, seq DESC LIMIT 1";
      const [state] = sql.column<Buffer>(text, at);
      return state && fromSnapshot(unpack(state) as Snapshot);
    },

    read: (query) => events.read(query),
    countChanges: (range, bucketMs) => events.countChanges(range, bucketMs),
    objects: (watch, seq) => objects.at(watch, seq),
    gaps: (range) => overlapping("gaps", range) as Gap[],
    notes: (range) => overlapping("notes", range) as Note[],
    rollups: (range) => rollups.fine(range),
    coarseRollups: (range) => rollups.coarse(range),
    points: (id, range) => [...rollups.coarsePoints(id, range), ...rollups.finePoints(id, range)],
  };
}
