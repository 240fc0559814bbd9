import type { Database } from "better-sqlite3";
import type { RecordedEvent } from "@/lib/events";
import type { ObjectVersion, RollupBlock } from "@/lib/incident/slice";
import type { Gap, Summary } from "@/lib/model";
import type { Note } from "@/lib/note";
import type { Interval } from "@/lib/recent/spans";
import { fromSnapshot, type Snapshot } from "@/lib/state";
import type { ChangeCount, EventQuery, History } from "./journal";
import { unpack } from "./packed";

type VersionRow = Omit<ObjectVersion, "until" | "summary"> & {
  until: number | null;
  summary: string | null;
};

/** Time never goes back as `seq` rises, so a bound on time is a bound on `seq`. */
const FIRST_FROM = "(SELECT seq FROM events WHERE at >= ? ORDER BY at, seq LIMIT 1)";
const LAST_UP_TO = "(SELECT seq FROM events WHERE at <= ? ORDER BY at DESC, seq DESC LIMIT 1)";

export function sqliteHistory(db: Database): History {
  const rows = <Row>(sql: string, ...values: unknown[]) => db.prepare(sql).all(...values) as Row[];
  const column = <Value>(sql: string, ...values: unknown[]) =>
    db
      .prepare(sql)
      .pluck()
      .all(...values) as Value[];
  const overlapping = <Body>(table: "gaps" | "rollups" | "notes", { from, to }: Interval) =>
    column<Body>(
      `SELECT body FROM ${table} WHERE to_at >= ? AND from_at <= ? ORDER BY from_at, rowid`,
      from,
      to,
    );
  const versions = (where: string, ...values: unknown[]) =>
    rows<VersionRow>(`SELECT * FROM objects WHERE ${where}`, ...values).map(toVersion);

  return {
    oldest: () =>
      rows<{ at: number; seq: number }>("SELECT at, seq FROM checkpoints ORDER BY seq LIMIT 1")[0],

    checkpoint(at) {
      const sql = "SELECT state FROM checkpoints WHERE at <= ? ORDER BY at DESC, seq DESC LIMIT 1";
      const [state] = column<Buffer>(sql, at);
      return state && fromSnapshot(unpack(state) as Snapshot);
    },

    read(query) {
      const { where, values } = conditions(query);
      const order = query.order === "desc" ? "DESC" : "ASC";
      const sql = `SELECT body FROM events WHERE ${where} ORDER BY seq ${order} LIMIT ?`;
      return column<string>(sql, ...values, query.limit).map(
        (body) => JSON.parse(body) as RecordedEvent,
      );
    },

    countChanges(range, bucketMs) {
      const { where, values } = conditions({ ...range, types: ["object.changed"] });
      const bucket = "at - (at - CAST(? AS INTEGER)) % CAST(? AS INTEGER)";
      return rows<ChangeCount>(
        `SELECT watch, ${bucket} AS at, count(*) AS count FROM events WHERE ${where} GROUP BY 1, 2 ORDER BY 2`,
        range.from,
        bucketMs,
        ...values,
      );
    },

    objects: (watch, seq) =>
      versions("watch = ? AND since <= ? AND (until IS NULL OR until > ?)", watch, seq, seq).map(
        ({ key, revision, identity, summary }) => ({ key, revision, identity, summary }),
      ),
    versions: (after, through) =>
      versions("since <= ? AND (until IS NULL OR until > ?)", through, after),

    gaps: (range) => overlapping<string>("gaps", range).map((body) => JSON.parse(body) as Gap),
    notes: (range) => overlapping<string>("notes", range).map((body) => JSON.parse(body) as Note),
    rollups: (range) =>
      overlapping<Buffer>("rollups", range).map((body) => unpack(body) as RollupBlock),
  };
}

function toVersion({ until, summary, ...row }: VersionRow): ObjectVersion {
  return {
    ...row,
    until: until ?? undefined,
    summary: summary === null ? undefined : (JSON.parse(summary) as Summary),
  };
}

function conditions({ after = 0, before, from, to, types, watch, key }: Omit<EventQuery, "limit">) {
  // SQLite seeks to only one lower bound, and would scan from there to the other.
  const clauses: [sql: string, ...values: (string | number)[]][] = [
    from === undefined ? ["seq > ?", after] : [`seq > max(?, ${FIRST_FROM} - 1)`, after, from],
  ];
  if (before !== undefined) clauses.push(["seq < ?", before]);
  if (to !== undefined) clauses.push([`seq <= ${LAST_UP_TO}`, to]);
  if (types) clauses.push([`type IN (${types.map(() => "?").join()})`, ...types]);
  if (watch !== undefined) clauses.push(["watch = ?", watch]);
  if (key !== undefined) clauses.push(["key = ?", key]);
  return {
    where: clauses.map(([sql]) => sql).join(" AND "),
    values: clauses.flatMap(([, ...values]) => values),
  };
}
