import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { messageOf } from "../message-of";

/** "WGLS", which tells our file from any other SQLite database. */
const APPLICATION_ID = 0x57474c53;

/** Step N takes a database from format N to N + 1. A released step never changes. */
const MIGRATIONS = [
  `CREATE TABLE events (
     seq   INTEGER PRIMARY KEY,
     at    INTEGER NOT NULL,
     type  TEXT NOT NULL,
     watch TEXT,
     key   TEXT,
     body  TEXT NOT NULL
   ) STRICT;
   CREATE INDEX events_by_type ON events (type);
   CREATE INDEX events_by_watch ON events (watch, type) WHERE watch IS NOT NULL;
   CREATE INDEX events_by_key ON events (key) WHERE key IS NOT NULL;`,
];

export const FORMAT_VERSION = MIGRATIONS.length;

/** Opens `history.db` in the folder, for this process alone. */
export function openDatabase(dir: string): { db: Database.Database; close: () => void } {
  const opened: Database.Database[] = [];
  const open = (name: string) => {
    const db = new Database(join(dir, name), { timeout: 0 });
    opened.unshift(db);
    return db;
  };
  const close = () => opened.forEach((db) => db.close());

  try {
    mkdirSync(dir, { recursive: true });
    // The system drops this lock when the process dies, however it dies. It is on a file of its
    // own so that other programs can still read the history.
    open("lock").exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    const db = open("history.db");
    migrate(db);
    return { db, close };
  } catch (error) {
    close();
    const busy = error instanceof Database.SqliteError && error.code === "SQLITE_BUSY";
    const why = busy
      ? "another Watchglass is using it; give each its own --data-dir"
      : messageOf(error);
    throw new Error(`cannot keep history in ${dir}: ${why}`, { cause: error });
  }
}

function migrate(db: Database.Database): void {
  const version = db.pragma("user_version", { simple: true }) as number;
  const isEmpty = db.prepare("SELECT 1 FROM sqlite_schema").get() === undefined;
  if (!isEmpty && db.pragma("application_id", { simple: true }) !== APPLICATION_ID) {
    throw new Error("history.db is not a Watchglass history");
  }
  if (version > FORMAT_VERSION) {
    throw new Error(
      `history.db has format version ${version}, and this release reads up to ${FORMAT_VERSION}`,
    );
  }
  // A commit survives the death of the process. A power cut may cost the last few.
  db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  db.transaction(() => {
    for (const step of MIGRATIONS.slice(version)) db.exec(step);
    db.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT_VERSION}`);
  })();
}
