import type { Database } from "better-sqlite3";
import type { Gap } from "@/lib/model";
import type { Note } from "@/lib/note";
import type { Interval } from "@/lib/recent/spans";
import { fromSnapshot, type Snapshot } from "@/lib/state";
import { ChapterTable } from "./chapter-table";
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
  const objects = new ObjectTables(sql, events);
  return { sql, events, objects, rollups: new RollupTables(sql), chapters: new ChapterTable(sql) };
}

export function sqliteHistory({ sql, events, objects, rollups, chapters }: Tables): History {
  const overlapping = (table: "gaps" | "notes", { from, to }: Interval) =>
    sql
      .column<string>(
        `SELECT body FROM ${table} WHERE to_at >= ? AND from_at <= ? ORDER BY from_at, rowid`,
        ...[from, to],
      )
      .map((body): unknown => JSON.parse(body));

  function checkpoint(where: string, value: number) {
    const [state] = sql.column<Buffer>(`SELECT state FROM checkpoints WHERE ${where}`, value);
    return state && fromSnapshot(unpack(state) as Snapshot);
  }

  return {
    oldest: () => sql.rows<Mark>("SELECT at, seq FROM checkpoints ORDER BY seq LIMIT 1")[0],
    checkpoint: (at) => checkpoint("at <= ? ORDER BY at DESC, seq DESC LIMIT 1", at),
    checkpointAfter: (seq) => checkpoint("seq = ?", seq),
    read: (query) => events.read(query),
    countChanges: (within, bucketMs) => events.countChanges(within, bucketMs),
    chapters: (after, until) => chapters.from(after, until),
    chapter: (stretch) => chapters.story(stretch),
    crowd: (stretch, kind) => chapters.members(stretch, kind),
    changesIn: (stretch) => chapters.changes(stretch),
    objects: (watch, seq) => objects.at(watch, seq),
    gaps: (range) => overlapping("gaps", range) as Gap[],
    notes: (range) => overlapping("notes", range) as Note[],
    rollups: (range) => rollups.fine(range),
    coarseRollups: (range) => rollups.coarse(range),
    points: (id, range) => [...rollups.coarsePoints(id, range), ...rollups.finePoints(id, range)],
  };
}
