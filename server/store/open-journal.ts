import { chmodSync, existsSync, mkdirSync, renameSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { errorCode, messageOf } from "../util/errors";
import type { Journal } from "./journal";
import { HistoryRefused } from "./migrate";
import { sqliteJournal } from "./sqlite-journal";

/** Checking every page of a larger file would hold up the start. Its damage shows when it is met. */
const CHECKED_UP_TO_BYTES = 256 * 2 ** 20;
/** A reader that meets a commit half made takes the write lock for a moment, to look again. */
const BUSY_MS = 25;

export interface OpenJournal {
  journal: Journal;
  /** Where a corrupt database went, if one was found. */
  setAside?: string;
  /** SQLite goes on writing to a file that has been deleted, and reports no error. */
  isStillThere(): boolean;
}

/**
 * Opens `history.db` in the folder, for this process alone. Throws `HistoryRefused` where that must
 * not be done, and other errors where it cannot be done now.
 */
export function openJournal(dir: string, { corrupt = false } = {}): OpenJournal {
  const file = join(dir, "history.db");
  let lock: Database.Database | undefined;
  try {
    mkdirSync(dir, { recursive: true });
    const lockFile = join(dir, "lock");
    // It is always empty, and SQLite would take anything in it for a damaged database.
    if (sizeOf(lockFile) > 0) truncateSync(lockFile);
    lock = new Database(lockFile, { timeout: 0 });
    acquire(lock);
    const { journal, setAside } = openOrSetAside(file, corrupt);
    const inodes = () =>
      [file, lockFile].map((path) => statSync(path, { throwIfNoEntry: false })?.ino).join();
    const opened = inodes();
    const held = lock;
    const close = () => {
      journal.close();
      held.close();
    };
    const isStillThere = () => inodes() === opened;
    return { journal: { ...journal, close }, setAside, isStillThere };
  } catch (error) {
    lock?.close();
    const Failure = error instanceof HistoryRefused ? HistoryRefused : Error;
    throw new Failure(`cannot keep history in ${dir}: ${messageOf(error)}`, { cause: error });
  }
}

export function isCorruption(error: unknown): boolean {
  // The Z_ codes are zlib's, for a checkpoint that does not unpack.
  return (
    error instanceof SyntaxError ||
    /^(SQLITE_(CORRUPT|NOTADB)|Z_(DATA|BUF)_ERROR)/.test(errorCode(error) ?? "")
  );
}

/**
 * The system drops this lock when the process dies, however it dies. It is on a file of its own so
 * that other programs can still read the history.
 */
function acquire(lock: Database.Database): void {
  try {
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    if (errorCode(error) !== "SQLITE_BUSY") throw error;
    throw new HistoryRefused("another Watchglass is using it; give each its own --data-dir");
  }
}

function openOrSetAside(file: string, knownCorrupt: boolean) {
  const sound = knownCorrupt ? undefined : openIfSound(file);
  if (sound) return { journal: sound, setAside: undefined };

  const setAside = `${file}.corrupt-${new Date().toISOString().replaceAll(":", "")}`;
  for (const suffix of ["", "-wal", "-shm"]) {
    if (existsSync(file + suffix)) renameSync(file + suffix, setAside + suffix);
  }
  return { journal: sqliteJournal(new Database(file, { timeout: BUSY_MS })), setAside };
}

function openIfSound(file: string): Journal | undefined {
  // SQLite would take this for a new database, and overwrite the log that holds all its data.
  if (sizeOf(file) === 0 && sizeOf(`${file}-wal`) > 0) return undefined;
  // These two take the database's mode when they are made, and keep it when that is mended.
  for (const side of [`${file}-wal`, `${file}-shm`]) {
    const [own, wanted] = [side, file].map(
      (path) => statSync(path, { throwIfNoEntry: false })?.mode,
    );
    if (own && wanted && own !== wanted) chmodSync(side, wanted);
  }
  const db = new Database(file, { timeout: BUSY_MS });
  try {
    // Checked before anything is written, so that a corrupt file is set aside as it was found.
    const checked = sizeOf(file) <= CHECKED_UP_TO_BYTES;
    if (!checked || db.pragma("quick_check(1)", { simple: true }) === "ok")
      return sqliteJournal(db);
  } catch (error) {
    if (!isCorruption(error)) {
      db.close();
      throw error;
    }
  }
  db.close();
  return undefined;
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}
