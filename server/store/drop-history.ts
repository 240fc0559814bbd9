import type { Database } from "better-sqlite3";
import type { Mark } from "./journal";
import type { Tables } from "./sqlite-history";
import { finish, type Steps } from "../util/steps";

const EVENTS_AT_A_TIME = 1000;
const PAGES_AT_A_TIME = 200;

/**
 * Makes a checkpoint the oldest. Whatever step it is cut short at, every moment that can still be
 * asked for is whole. Notes stay: they are few, and a saved incident's can still be edited.
 */
export function* dropHistory(
  db: Database,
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
