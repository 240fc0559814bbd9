import Database from "better-sqlite3";
import type { RecordedEvent } from "@/lib/events";
import type { ObjectVersion, RollupBlock, Slice } from "@/lib/incident/slice";
import type { Gap } from "@/lib/model";
import type { Note } from "@/lib/note";
import { toSnapshot, type Snapshot } from "@/lib/state";
import type { Commit, Journal } from "./journal";
import { migrate } from "./migrate";
import { pack } from "./packed";
import { sqliteHistory } from "./sqlite-history";

export function memoryJournal(): Journal {
  return sqliteJournal(new Database(":memory:"));
}

export function sqliteJournal(db: Database.Database): Journal {
  migrate(db);
  const write = writers(db);
  const value = (sql: string) => db.prepare(sql).pluck().get() as number | undefined;
  const markAlive = db.prepare("INSERT OR REPLACE INTO alive VALUES (1, ?)");

  const dropOldest = db.transaction((upTo: number) => {
    const next = db
      .prepare("SELECT seq, at FROM checkpoints ORDER BY seq LIMIT 1 OFFSET 1")
      .get() as { seq: number; at: number } | undefined;
    if (!next || next.at > upTo) return false;
    // Notes stay: they are few, and a saved incident's can still be edited.
    db.prepare("DELETE FROM checkpoints WHERE seq < ?").run(next.seq);
    db.prepare("DELETE FROM events WHERE seq <= ?").run(next.seq);
    db.prepare("DELETE FROM objects WHERE until <= ?").run(next.seq);
    db.prepare("DELETE FROM rollups WHERE to_at < ?").run(next.at);
    db.prepare("DELETE FROM gaps WHERE to_at < ?").run(next.at);
    db.exec("PRAGMA incremental_vacuum");
    return true;
  });

  return {
    ...sqliteHistory(db),

    append: db.transaction(({ events, baselines, checkpoint }: Commit) => {
      let bytes = 0;
      for (const event of events) {
        bytes += write.event(event);
        write.consequences(event);
        for (const [watch, objects] of baselines?.get(event.seq) ?? []) {
          write.endWatch(watch, event.seq);
          for (const object of objects) write.version({ ...object, watch, since: event.seq });
        }
      }
      if (checkpoint) write.checkpoint(toSnapshot(checkpoint));
      return bytes;
    }),

    load: db.transaction((slice: Partial<Slice>) => {
      slice.checkpoints?.forEach(write.checkpoint);
      slice.events?.forEach(write.event);
      slice.objects?.forEach(write.version);
      slice.rollups?.forEach(write.rollups);
      slice.gaps?.forEach(write.gap);
      slice.notes?.forEach(write.note);
    }),

    addRollups: write.rollups,
    putNote: write.note,
    deleteNote: (id) => void db.prepare("DELETE FROM notes WHERE id = ?").run(id),
    aliveAt: () => value("SELECT at FROM alive"),
    markAlive: (at) => void markAlive.run(at),

    dropOldest(upTo) {
      const dropped = dropOldest(upTo);
      // The file shrinks only when the log is written back to it.
      if (dropped) db.pragma("wal_checkpoint(PASSIVE)");
      return dropped;
    },

    sizeBytes: () =>
      value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") ?? 0,
    close: () => void db.close(),
  };
}

function writers(db: Database.Database) {
  const insert = (table: string, columns: number) =>
    db.prepare(`INSERT INTO ${table} VALUES (${Array(columns).fill("?").join()})`);
  const events = insert("events", 6);
  const objects = insert("objects", 7);
  const checkpoints = insert("checkpoints", 3);
  const rollups = insert("rollups", 3);
  const gaps = insert("gaps", 3);
  const notes = db.prepare("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)");
  const dropGap = db.prepare("DELETE FROM gaps WHERE from_at = ? AND body ->> 'cause' = ?");
  const endWatch = db.prepare("UPDATE objects SET until = ? WHERE until IS NULL AND watch = ?");
  const endObject = db.prepare(`${endWatch.source} AND key = ?`);

  const write = {
    event: (event: RecordedEvent): number => {
      const watch = "watch" in event ? event.watch : null;
      const key = "key" in event ? event.key : null;
      const body = JSON.stringify(event);
      events.run(event.seq, Date.parse(event.at), event.type, watch, key, body);
      return body.length;
    },

    /** Keeps the tables that are indexes of the events in step with them. */
    consequences: (event: RecordedEvent): void => {
      if (event.type === "object.changed") {
        const { seq: since, watch, key, revision, identity = "", after: summary } = event;
        endObject.run(since, watch, key);
        if (event.change !== "deleted")
          write.version({ watch, key, since, revision, identity, summary });
      } else if (
        event.type === "watch.removed" ||
        (event.type === "watch.added" && !event.resumed)
      ) {
        write.endWatch(event.watch, event.seq);
      } else if (event.type === "observation.gap") {
        const { seq, at, type, ...gap } = event;
        // A gap that goes on is recorded again as it grows.
        dropGap.run(Date.parse(gap.from), gap.cause);
        write.gap(gap);
      }
    },

    endWatch: (watch: string, seq: number) => void endWatch.run(seq, watch),
    version: ({ watch, key, since, until, revision, identity, summary }: ObjectVersion) =>
      void objects.run(
        watch,
        key,
        since,
        until,
        revision,
        identity,
        summary && JSON.stringify(summary),
      ),
    checkpoint: (state: Snapshot) =>
      void checkpoints.run(state.seq, Date.parse(state.at), pack(state)),
    rollups: (block: RollupBlock) => void rollups.run(block.from, block.to, pack(block)),
    gap: (gap: Gap) => void gaps.run(Date.parse(gap.from), Date.parse(gap.to), JSON.stringify(gap)),
    note: (note: Note) =>
      void notes.run(
        note.id,
        Date.parse(note.from),
        Date.parse(note.to ?? note.from),
        JSON.stringify(note),
      ),
  };
  return write;
}
