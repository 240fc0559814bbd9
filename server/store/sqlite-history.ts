import type { Gap } from "@/lib/kinds/run/run";
import type { Note } from "@/lib/model/note";
import type { Interval } from "@/lib/util/interval";
import { CheckpointTable } from "./checkpoint-table";
import { EventTable } from "./event-table";
import type { History } from "./journal";
import { ObjectTables } from "./object-tables";
import { RollupTables } from "./rollup-tables";
import type { Sql } from "./sql";
import { SummaryTable } from "./summary-table";

export type Tables = ReturnType<typeof tablesOf>;

export function tablesOf(sql: Sql) {
  const events = new EventTable(sql);
  return {
    sql,
    events,
    checkpoints: new CheckpointTable(sql),
    objects: new ObjectTables(sql, events),
    rollups: new RollupTables(sql),
    summaries: new SummaryTable(sql),
  };
}

export function sqliteHistory(tables: Tables): History {
  const { sql, events, checkpoints, objects, rollups, summaries } = tables;
  const overlapping = (table: "gaps" | "notes", { from, to }: Interval) =>
    sql
      .column<string>(
        `SELECT body FROM ${table} WHERE to_at >= ? AND from_at <= ? ORDER BY from_at, rowid`,
        ...[from, to],
      )
      .map((body): unknown => JSON.parse(body));

  return {
    oldest: () => checkpoints.oldest(),
    checkpoint(at) {
      const mark = checkpoints.upTo(at);
      return mark && checkpoints.after(mark.seq);
    },
    checkpointAfter: (seq) => checkpoints.after(seq),
    marks: (after, until) => checkpoints.between(after, until),
    read: (query) => events.read(query),
    countChanges: (within, bucketMs) => events.countChanges(within, bucketMs),
    summarised: (edition, after, until) => summaries.from(edition, after, until),
    summary: (segment) => summaries.body(segment),
    summaryPart: (segment, name) => summaries.part(segment, name),
    changesIn: (segment) => summaries.changes(segment),
    objects: (watch, seq) => objects.at(watch, seq),
    gaps: (range) => overlapping("gaps", range) as Gap[],
    notes: (range) => overlapping("notes", range) as Note[],
    rollups: (range) => rollups.fine(range),
    coarseRollups: (range) => rollups.coarse(range),
    eventBytes: (range) => events.bytesIn(range),
    rollupBytes: (range) => rollups.bytesIn(range),
    points: (id, range) => [...rollups.coarsePoints(id, range), ...rollups.finePoints(id, range)],
  };
}
