import { randomUUID } from "node:crypto";
import Database from "better-sqlite3";
import type { RecordedEvent } from "@/lib/core/events";
import { fromSnapshot } from "@/lib/core/state";
import type { Gap } from "@/lib/kinds/run/run";
import type { Note } from "@/lib/model/note";
import { COARSE, type RollupBlock, type Slice } from "@/lib/protocol/slice";
import { finish, type Steps } from "../util/steps";
import type { Commit, Journal, Mark } from "./journal";
import { migrate } from "./migrate";
import type { Baseline } from "./object-tables";
import { packState } from "./packed";
import { sqlOn } from "./sql";
import { sqliteHistory, tablesOf, type Tables } from "./sqlite-history";

export function memoryJournal(): Journal {
  return sqliteJournal(new Database(":memory:"));
}

export function sqliteJournal(db: Database.Database): Journal {
  migrate(db);
  const tables = tablesOf(sqlOn(db));
  const { sql, events, checkpoints, objects, rollups, summaries } = tables;
  const history = sqliteHistory(tables);

  function putGap(gap: Gap): void {
    const values = [Date.parse(gap.from), Date.parse(gap.to), JSON.stringify(gap)];
    sql.run("INSERT INTO gaps VALUES (?, ?, ?)", ...values);
  }

  function putNote(note: Note): void {
    const times = [Date.parse(note.from), Date.parse(note.to ?? note.from)];
    const values = [note.id, ...times, JSON.stringify(note)];
    sql.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", ...values);
  }

  function loadRollups({ from, to, series }: RollupBlock): void {
    const all = Object.entries(series);
    const fine = all.filter(([id]) => !id.startsWith(COARSE));
    const points = all.flatMap(([id, [bucket]]) =>
      id.startsWith(COARSE) && bucket
        ? [{ id: id.slice(COARSE.length), count: bucket[1], mean: bucket[2], max: bucket[3] }]
        : [],
    );
    if (points.length > 0) finish(rollups.addCoarse({ from, to, points }));
    if (fine.length > 0) rollups.add({ from, to, series: Object.fromEntries(fine) });
  }

  const write = db.transaction((commit: Commit, baselines: Baseline[]) => {
    const bytes = events.write(commit.events);
    for (const event of commit.events) {
      if (event.type !== "observation.gap") continue;
      const { seq, at, type, ...gap } = event;
      // A gap that goes on is recorded again as it grows. A replica may meet the longer one first.
      const same = "FROM gaps WHERE from_at = ? AND body ->> 'cause' = ?";
      const [from, to] = [Date.parse(gap.from), Date.parse(gap.to)];
      if (sql.number(`SELECT 1 ${same} AND to_at > ?`, from, gap.cause, to)) continue;
      sql.run(`DELETE ${same}`, from, gap.cause);
      putGap(gap);
    }
    for (const baseline of baselines) objects.begin(baseline);
    if (commit.checkpoint) checkpoints.put(commit.checkpoint, finish(packState(commit.checkpoint)));
    return bytes;
  });

  return {
    ...history,
    file: db.memory ? undefined : { path: db.name, opening: randomUUID() },

    append(commit) {
      const baselines = baselinesOf(commit);
      const bytes = write(commit, baselines);
      for (const baseline of baselines) objects.hold(baseline);
      if (commit.checkpoint) checkpoints.hold(commit.checkpoint);
      return bytes;
    },
    settle: () => objects.settle(),
    shorten: (watch) => objects.shorten(watch),

    *addCheckpoint(state): Steps {
      const packed = yield* packState(state);
      if (state.seq <= (history.oldest()?.seq ?? 0)) return;
      checkpoints.put(state, packed);
      checkpoints.hold(state);
    },

    load: db.transaction((slice: Partial<Slice>) => {
      for (const state of slice.checkpoints?.map(fromSnapshot) ?? []) {
        checkpoints.put(state, finish(packState(state)));
        checkpoints.hold(state);
      }
      events.write(slice.events ?? []);
      if (slice.objects) sql.run("UPDATE versioned SET seq = ?", Number.MAX_SAFE_INTEGER);
      for (const version of slice.objects ?? []) objects.addVersion(version);
      slice.rollups?.forEach(loadRollups);
      slice.gaps?.forEach(putGap);
      slice.notes?.forEach(putNote);
    }),

    addRollups: (block) => rollups.add(block),
    addCoarseRollups: (block) => rollups.addCoarse(block),
    unsummarised: (edition) => summaries.missing(edition),
    addSummary: (segment, summary) => summaries.put(segment, summary),
    putNote,
    deleteNote: (id) => void sql.run("DELETE FROM notes WHERE id = ?", id),
    aliveAt: () => sql.number("SELECT at FROM alive"),
    markAlive: (at) => void sql.run("INSERT OR REPLACE INTO alive VALUES (1, ?)", at),

    markUpTo: (at) => checkpoints.upTo(at),
    markPast(share) {
      const first = history.oldest()?.seq ?? 0;
      return checkpoints.past(first + share * (events.lastSeq() - first));
    },
    dropBefore: (start, how) => dropHistory(db, tables, start, how),
    dropLeftovers() {
      const seq = history.oldest()?.seq ?? 0;
      for (const table of ["events", "runs"]) sql.run(`DELETE FROM ${table} WHERE seq <= ?`, seq);
    },

    sizeBytes: () =>
      sql.number("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") ?? 0,
    close: () => void db.close(),
  };
}

function baselinesOf({ events, baselines }: Commit): Baseline[] {
  const all: Baseline[] = [];
  for (const event of events) {
    const watch = emptiedBy(event);
    if (watch !== undefined) all.push({ watch, seq: event.seq, objects: [] });
  }
  for (const [seq, watches] of baselines ?? []) {
    for (const [watch, objects] of watches) all.push({ watch, seq, objects });
  }
  return all;
}

export function emptiedBy(event: RecordedEvent): string | undefined {
  const isNew = event.type === "watch.added" && !event.resumed;
  return isNew || event.type === "watch.removed" ? event.watch : undefined;
}

const EVENTS_AT_A_TIME = 1000;
const PAGES_AT_A_TIME = 200;

/**
 * Makes a checkpoint the oldest. Whatever step it is cut short at, every moment that can still be
 * asked for is whole. Notes stay: they are few, and a saved incident's can still be edited.
 */
function* dropHistory(
  db: Database.Database,
  { sql, objects, rollups }: Tables,
  start: Mark,
  { isFull }: { isFull: boolean },
): Steps {
  const baselines = yield* objects.neededAt(start.seq);

  function* writeBaselines(): Steps {
    for (const baseline of baselines) yield* objects.write(baseline);
  }

  const dropEvents = db.transaction((upTo: number) => {
    sql.run("DELETE FROM events WHERE seq <= ?", upTo);
    sql.run("DELETE FROM runs WHERE seq <= ?", upTo);
  });

  function* dropRows(): Steps {
    const checkpoints = "SELECT seq FROM checkpoints WHERE seq < ? ORDER BY seq LIMIT 5";
    while (sql.run(`DELETE FROM checkpoints WHERE seq IN (${checkpoints})`, start.seq) > 0) yield;
    for (const table of ["chapters", "crowds"]) {
      const some = `SELECT rowid FROM ${table} WHERE after_seq < ? LIMIT 20`;
      while (sql.run(`DELETE FROM ${table} WHERE rowid IN (${some})`, start.seq) > 0) yield;
    }
    sql.run("DELETE FROM gaps WHERE to_at < ?", start.at);
    for (;;) {
      const first = sql.number("SELECT min(seq) FROM events") ?? Infinity;
      if (first > start.seq) break;
      dropEvents(Math.min(first + EVENTS_AT_A_TIME, start.seq));
      yield;
    }
    yield* rollups.dropBefore(start.at);
  }

  if (isFull) {
    // There is no room for the baselines until the rows have gone, so both must happen or neither.
    db.transaction(() => [dropRows(), writeBaselines()].forEach(finish))();
  } else {
    yield* writeBaselines();
    yield* dropRows();
  }
  yield* objects.dropBefore(start.seq);

  const freePages = () => db.pragma("freelist_count", { simple: true }) as number;
  for (let free = freePages(); free > 0; free -= PAGES_AT_A_TIME) {
    db.exec(`PRAGMA incremental_vacuum(${PAGES_AT_A_TIME})`);
    yield;
  }
  // The file shrinks only when the log is written back to it.
  db.pragma("wal_checkpoint(PASSIVE)");
}
