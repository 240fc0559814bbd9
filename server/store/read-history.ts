import Database from "better-sqlite3";
import { messageOf, Refusal } from "../util/errors";
import type { History } from "./journal";
import { sqlOn } from "./sql";
import { sqliteHistory, tablesOf } from "./sqlite-history";

/**
 * A read-only connection to a history that another thread is writing. All that is read between two
 * pauses is of one commit, so pruning cannot take the events from behind a checkpoint.
 */
export function readHistory(path: string): History & { close(): void } {
  const db = connect(path);
  const [begin, end] = [db.prepare("BEGIN"), db.prepare("COMMIT")];
  function beforeEach(): void {
    if (db.inTransaction) return;
    begin.run();
    queueMicrotask(() => db.inTransaction && end.run());
  }
  const tables = tablesOf(sqlOn(db, beforeEach));
  return {
    ...sqliteHistory(tables),
    dropHeld: () => tables.checkpoints.dropHeld(),
    close: () => void db.close(),
  };
}

function connect(path: string): Database.Database {
  try {
    const db = new Database(path, { readonly: true });
    // Each commit of the recorder's empties this cache, and the system's holds the same pages.
    db.pragma("cache_size = -2000");
    return db;
  } catch (cause) {
    throw new Refusal("unavailable", `the history cannot be read: ${messageOf(cause)}`, { cause });
  }
}
