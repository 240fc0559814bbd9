import type { Database } from "better-sqlite3";

/** "WGLS", which tells our file from any other SQLite database. */
const APPLICATION_ID = 0x57474c53;

/**
 * Step N takes a database from format N to N + 1. A released step never changes. Events and
 * checkpoints are stored as JSON, so a change to their shape needs a step too.
 */
const MIGRATIONS = [
  `CREATE TABLE events (
     seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, type TEXT NOT NULL,
     watch TEXT, key TEXT, body TEXT NOT NULL
   ) STRICT;
   CREATE INDEX events_by_time ON events (at);
   CREATE INDEX events_by_type ON events (type);
   CREATE INDEX events_by_watch ON events (watch, type) WHERE watch IS NOT NULL;
   CREATE INDEX events_by_key ON events (key) WHERE key IS NOT NULL;

   CREATE TABLE checkpoints (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, state BLOB NOT NULL) STRICT;
   CREATE INDEX checkpoints_by_time ON checkpoints (at);

   CREATE TABLE objects (
     watch TEXT NOT NULL, key TEXT NOT NULL, since INTEGER NOT NULL, until INTEGER,
     revision TEXT NOT NULL, identity TEXT NOT NULL, summary TEXT
   ) STRICT;
   CREATE INDEX objects_by_end ON objects (until, watch, key);

   CREATE TABLE rollups (from_at INTEGER NOT NULL, to_at INTEGER NOT NULL, body BLOB NOT NULL) STRICT;
   CREATE INDEX rollups_by_end ON rollups (to_at);
   CREATE TABLE gaps (from_at INTEGER NOT NULL, to_at INTEGER NOT NULL, body TEXT NOT NULL) STRICT;
   CREATE TABLE notes (
     id TEXT PRIMARY KEY, from_at INTEGER NOT NULL, to_at INTEGER NOT NULL, body TEXT NOT NULL
   ) STRICT;
   CREATE TABLE alive (id INTEGER PRIMARY KEY, at INTEGER NOT NULL) STRICT;`,

  // It only adds tables, so it is as quick for a large database as for a small one.
  `CREATE TABLE runs (seq INTEGER PRIMARY KEY, count INTEGER NOT NULL, keys TEXT NOT NULL) STRICT;

   CREATE TABLE baselines (
     watch TEXT NOT NULL, seq INTEGER NOT NULL, page INTEGER NOT NULL, size INTEGER NOT NULL,
     body BLOB NOT NULL, PRIMARY KEY (watch, seq, page)
   ) STRICT;
   CREATE TABLE versioned (seq INTEGER NOT NULL) STRICT;
   INSERT INTO versioned SELECT max(
     coalesce((SELECT max(seq) FROM events), 0), coalesce((SELECT max(seq) FROM checkpoints), 0)
   );

   CREATE TABLE series (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE) STRICT;
   CREATE TABLE coarse_rollups (
     from_at INTEGER NOT NULL, to_at INTEGER NOT NULL, shelf INTEGER NOT NULL, body BLOB NOT NULL
   ) STRICT;
   CREATE INDEX coarse_rollups_by_shelf ON coarse_rollups (shelf, to_at, from_at);
   CREATE INDEX coarse_rollups_by_end ON coarse_rollups (to_at, from_at);

   CREATE TABLE chapters (
     after_seq INTEGER PRIMARY KEY, from_at INTEGER NOT NULL,
     through_seq INTEGER NOT NULL, to_at INTEGER NOT NULL,
     edition INTEGER NOT NULL, changes BLOB NOT NULL, body BLOB NOT NULL
   ) STRICT;
   CREATE TABLE crowds (
     after_seq INTEGER NOT NULL, kind TEXT NOT NULL, body BLOB NOT NULL, PRIMARY KEY (after_seq, kind)
   ) STRICT;`,

  // No table changes. Events and rows of new kinds do, and a release that does not know of them
  // must refuse the file: it would replay their faults as health, and drop them from checkpoints.
  "",
];

export const FORMAT_VERSION = MIGRATIONS.length;

/** The folder is not ours to use, and waiting would not change that. */
export class HistoryRefused extends Error {}

/** Brings a database to the present format. One that it refuses is left as it was. */
export function migrate(db: Database): void {
  const version = db.pragma("user_version", { simple: true }) as number;
  const isEmpty = db.prepare("SELECT 1 FROM sqlite_schema").get() === undefined;
  if (!isEmpty && db.pragma("application_id", { simple: true }) !== APPLICATION_ID) {
    throw new HistoryRefused("history.db is not a Watchglass history");
  }
  if (version > FORMAT_VERSION) {
    throw new HistoryRefused(
      `history.db has format version ${version}, and this release reads up to ${FORMAT_VERSION}`,
    );
  }
  if (isEmpty) db.pragma("auto_vacuum = INCREMENTAL");
  // With these, a commit survives the death of the process. A power cut may cost the last few.
  db.exec(`
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA wal_autocheckpoint = 256;
    PRAGMA journal_size_limit = ${2 ** 20};
  `);
  // Nothing is written to a current one, so that it can still be read on a full disk.
  if (version === FORMAT_VERSION) return;
  db.transaction(() => {
    for (const step of MIGRATIONS.slice(version)) db.exec(step);
    db.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT_VERSION}`);
  })();
}
