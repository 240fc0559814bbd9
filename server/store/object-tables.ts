import type { Summary } from "@/lib/model/fields";
import type { ObjectVersion } from "@/lib/protocol/slice";
import { finish, type Steps } from "../util/steps";
import type { EventTable } from "./event-table";
import type { StoredObject } from "./journal";
import { pack, unpack } from "./packed";
import type { Sql } from "./sql";

const PAGE = 1000;
/** A watch gets a new baseline after this many changes, or twice as many as it has objects. */
const FEWEST_CHANGES = 20_000;

export interface Baseline {
  watch: string;
  seq: number;
  objects: readonly StoredObject[];
}

type Objects = Map<string, StoredObject>;

/**
 * A watch's objects at any event are its baseline before that, with the changes since, so a change
 * costs nothing here. A baseline exists once its page 0 does, and is whole with all of its pages.
 * Incident files and version 1 have a row in `objects` for each version instead, up to `versioned`.
 */
export class ObjectTables {
  private readonly unwritten = new Set<Baseline>();

  constructor(
    private readonly sql: Sql,
    private readonly events: EventTable,
  ) {}

  /** Writes the first page. The others are held in memory until `settle` has written them. */
  begin(baseline: Baseline): void {
    this.sql.run("DELETE FROM baselines WHERE watch = ? AND seq = ?", baseline.watch, baseline.seq);
    this.writePage(baseline, 0);
  }

  /** Call it once `begin` has been committed. */
  hold(baseline: Baseline): void {
    if (pagesOf(baseline) > 1) this.unwritten.add(baseline);
  }

  *settle(): Steps {
    for (const baseline of this.unwritten) {
      yield* this.write(baseline, 1);
      this.unwritten.delete(baseline);
    }
  }

  /** Last page first, so that one which is cut short does not exist. */
  *write(baseline: Baseline, downTo = 0): Steps {
    for (let page = pagesOf(baseline) - 1; page >= downTo; page--) {
      this.writePage(baseline, page);
      yield;
    }
  }

  addVersion({ watch, key, since, until, revision, identity, summary }: ObjectVersion): void {
    const values = [watch, key, since, until, revision, identity, JSON.stringify(summary)];
    this.sql.run("INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?, ?)", ...values);
  }

  at(watch: string, seq: number): StoredObject[] | undefined {
    return finish(this.fold(watch, seq));
  }

  /** The baselines that must be written before the events up to `seq` can go. */
  *neededAt(seq: number): Steps<Baseline[]> {
    if (seq < this.versioned()) return [];
    const needed: Baseline[] = [];
    for (const watch of this.watches()) {
      const after = this.baselineSeq(watch, seq);
      const isCurrent = after !== undefined && this.changes(watch, after, seq, 1).length === 0;
      const objects = isCurrent ? undefined : yield* this.fold(watch, seq);
      if (objects) needed.push({ watch, seq, objects });
    }
    return needed;
  }

  /** Drops what no event from `seq` on needs. */
  *dropBefore(seq: number): Steps {
    const versions = seq < this.versioned() ? "until <= ?" : "since <= ?";
    const some = `SELECT rowid FROM objects WHERE ${versions} LIMIT ${PAGE}`;
    while (this.sql.run(`DELETE FROM objects WHERE rowid IN (${some})`, seq) > 0) yield;
    for (const watch of this.watches()) {
      const kept = this.baselineSeq(watch, seq) ?? 0;
      const older = "SELECT rowid FROM baselines WHERE watch = ? AND seq < ? LIMIT 20";
      while (this.sql.run(`DELETE FROM baselines WHERE rowid IN (${older})`, watch, kept) > 0)
        yield;
    }
    // With nothing before it, an empty baseline says no more than none.
    if (seq >= this.versioned())
      this.sql.run("DELETE FROM baselines WHERE seq <= ? AND size = 0", seq);
  }

  /** Writes baselines between a watch's changes, so that no moment is far from one. */
  *shorten(watch: string): Steps {
    const last = this.events.lastSeq();
    let after = this.baselineSeq(watch, last) ?? this.versioned();
    const size = this.sql.number(`SELECT size FROM baselines ${ONE}`, watch, after) ?? 0;
    let stride = Math.max(FEWEST_CHANGES, 2 * size);
    if (!this.events.hasChanged(watch, after, stride)) return;
    const objects = yield* this.start(watch, after);
    while (objects) {
      const { seq, count } = yield* this.apply(objects, watch, after, last, stride);
      if (count < stride) return;
      yield* this.write({ watch, seq, objects: [...objects.values()] });
      [after, stride] = [seq, Math.max(FEWEST_CHANGES, 2 * objects.size)];
    }
  }

  private *fold(watch: string, seq: number): Steps<StoredObject[] | undefined> {
    const after = this.baselineSeq(watch, seq) ?? Math.min(seq, this.versioned());
    const objects = yield* this.start(watch, after);
    if (objects) yield* this.apply(objects, watch, after, seq, Infinity);
    return objects && [...objects.values()];
  }

  /** Absent if the server died while it wrote that baseline. */
  private *start(watch: string, seq: number): Steps<Objects | undefined> {
    const objects: Objects = new Map();
    const add = (some: readonly StoredObject[]) => some.forEach((one) => objects.set(one.key, one));
    const held = [...this.unwritten].find((one) => one.watch === watch && one.seq === seq);
    const size = this.sql.number(`SELECT size FROM baselines ${ONE} AND page = 0`, watch, seq);
    if (held) add(held.objects.map(stored));
    else if (size === undefined) add(this.versionsAt(watch, seq));
    for (let page = 0; objects.size < (size ?? 0); page++) {
      const text = `SELECT body FROM baselines ${ONE} AND page = ?`;
      const [body] = this.sql.column<Buffer>(text, watch, seq, page);
      if (!body) return page * PAGE < (size ?? 0) ? undefined : objects;
      add(unpack(body) as StoredObject[]);
      yield;
    }
    return objects;
  }

  private *apply(objects: Objects, watch: string, after: number, upTo: number, most: number) {
    const done = { seq: after, count: 0 };
    while (done.count < most) {
      const changes = this.changes(watch, done.seq, upTo, PAGE);
      for (const { seq, key, change, revision, identity = "", after: summary } of changes) {
        if (change === "deleted") objects.delete(key);
        else objects.set(key, { key, revision, identity, summary });
        done.seq = seq;
      }
      done.count += changes.length;
      yield;
      if (changes.length < PAGE) break;
    }
    return done;
  }

  private changes(watch: string, after: number, upTo: number, limit: number) {
    return this.events
      .read({ watch, types: ["object.changed"], after, before: upTo + 1, limit })
      .filter((event) => event.type === "object.changed");
  }

  private versionsAt(watch: string, seq: number): StoredObject[] {
    return this.sql
      .rows<Omit<StoredObject, "summary"> & { summary: string | null }>(
        `SELECT key, revision, identity, summary FROM objects
         WHERE watch = ? AND since <= ? AND (until IS NULL OR until > ?)`,
        ...[watch, seq, seq],
      )
      .map(({ summary, ...row }) => ({
        ...row,
        summary: summary === null ? undefined : (JSON.parse(summary) as Summary),
      }));
  }

  private writePage({ watch, seq, objects }: Baseline, page: number): void {
    const body = pack(objects.slice(page * PAGE, (page + 1) * PAGE).map(stored));
    const values = [watch, seq, page, objects.length, body];
    this.sql.run("INSERT OR REPLACE INTO baselines VALUES (?, ?, ?, ?, ?)", ...values);
  }

  private baselineSeq(watch: string, upTo: number): number | undefined {
    const text = "SELECT max(seq) FROM baselines WHERE watch = ? AND seq <= ? AND page = 0";
    return this.sql.number(text, watch, upTo);
  }

  private versioned(): number {
    return this.sql.number("SELECT seq FROM versioned") ?? 0;
  }

  private watches(): string[] {
    // It hops along the index from one watch to the next, where DISTINCT would read all of it.
    return this.sql.column<string>(
      `WITH RECURSIVE seen (watch) AS (
         SELECT min(watch) FROM events WHERE watch IS NOT NULL
         UNION SELECT (SELECT min(watch) FROM events WHERE watch > seen.watch) FROM seen
       )
       SELECT watch FROM seen WHERE watch IS NOT NULL
       UNION SELECT watch FROM baselines UNION SELECT watch FROM objects WHERE until IS NULL`,
    );
  }
}

const ONE = "WHERE watch = ? AND seq = ?";

function pagesOf({ objects }: Baseline): number {
  return Math.max(1, Math.ceil(objects.length / PAGE));
}

/** What a source hands over may also hold the object's value, which must never be kept. */
export function stored({ key, revision, identity, summary }: StoredObject): StoredObject {
  return { key, revision, identity, summary };
}
