import type { EventOf, RecordedEvent } from "@/lib/core/events";
import type { Interval } from "@/lib/util/interval";
import type { ChangeCount, EventQuery, History } from "./journal";
import type { Sql } from "./sql";

/** A shorter run is not worth sharing a row, and a longer one would be slow to read a part of. */
const RUN = { shortest: 4, longest: 250 };

/** Time never goes back as `seq` rises, so a bound on time is a bound on `seq`. */
const FIRST_FROM = "(SELECT seq FROM events WHERE at >= ? ORDER BY at, seq LIMIT 1)";
const LAST_UP_TO = "(SELECT seq FROM events WHERE at <= ? ORDER BY at DESC, seq DESC LIMIT 1)";
const ROW_OF = "coalesce((SELECT min(seq) FROM events WHERE seq >= ?), ?)";
const CHANGES = "events LEFT JOIN runs USING (seq)";

type Clause = [sql: string, ...values: (string | number)[]];

/**
 * An event is a row. In a burst, the changes of one watch in one millisecond share a row and its
 * index entries: the `seq` is that of the last, the body is an array, and `runs` has their keys.
 */
export class EventTable {
  constructor(private readonly sql: Sql) {}

  /** Gives roughly how many bytes that took. */
  write(events: readonly RecordedEvent[]): number {
    let bytes = 0;
    for (const run of runsOf(events)) {
      if (run.length >= RUN.shortest) bytes += this.writeRun(run as EventOf<"object.changed">[]);
      else
        for (const one of run) bytes += this.writeRow(one, "key" in one ? one.key : undefined, one);
    }
    return bytes;
  }

  read({ key, limit, order, ...query }: EventQuery): RecordedEvent[] {
    const { after = 0, before = Infinity } = query;
    const clauses = conditions(query);
    const selects =
      key === undefined
        ? [select("events", clauses)]
        : [
            select("events INDEXED BY events_by_key", [...clauses, ["key = ?", key]]),
            select("runs CROSS JOIN events USING (seq)", [...clauses, ["instr(keys, ?)", key]]),
          ];
    const text = selects.map(([part]) => part).join(" UNION ALL ");
    const bodies = this.sql.each<string>(
      `${text} ORDER BY 2 ${order === "desc" ? "DESC" : "ASC"} LIMIT ?`,
      ...selects.flatMap(([, ...values]) => values),
      // A run may hold a key that only looks like the one wanted.
      key === undefined ? limit + 1 : -1,
    );

    const events: RecordedEvent[] = [];
    for (const body of bodies) {
      const row = JSON.parse(body) as RecordedEvent | RecordedEvent[];
      const run = Array.isArray(row) ? row : [row];
      for (const event of order === "desc" ? run.reverse() : run) {
        if (event.seq <= after || event.seq >= before) continue;
        if (key !== undefined && !("key" in event && event.key === key)) continue;
        if (events.push(event) >= limit) return events;
      }
    }
    return events;
  }

  countChanges(...[within, bucketMs]: Parameters<History["countChanges"]>): ChangeCount[] {
    const clauses = conditions({ ...within, types: ["object.changed"] });
    if ("through" in within) clauses.push(["seq <= ?", within.through]);
    const [where, ...values] = joined(clauses);
    return this.sql.rows<ChangeCount>(
      `SELECT watch, at - at % CAST(? AS INTEGER) AS at, sum(coalesce(count, 1)) AS count
       FROM ${CHANGES} WHERE ${where} GROUP BY 1, 2 ORDER BY 2`,
      ...[bucketMs, ...values],
    );
  }

  /** Whether a watch has had about so many changes since an event. */
  hasChanged(watch: string, after: number, times: number): boolean {
    const counted = this.sql.number(
      `SELECT sum(n) FROM (SELECT coalesce(count, 1) AS n FROM ${CHANGES}
       WHERE watch = ? AND type = 'object.changed' AND seq > ? LIMIT ?)`,
      ...[watch, after, times],
    );
    return (counted ?? 0) >= times;
  }

  bytesIn({ from, to }: Interval): number {
    const [where, ...values] = joined(conditions({ from, to }));
    const text = `SELECT sum(octet_length(body)) FROM events WHERE ${where}`;
    return this.sql.number(text, ...values) ?? 0;
  }

  lastSeq(): number {
    return this.sql.number("SELECT max(seq) FROM events") ?? 0;
  }

  private writeRun(run: EventOf<"object.changed">[]): number {
    const last = run.at(-1);
    if (!last) return 0;
    const keys = run.map(({ key }) => key).join("\n");
    this.sql.run("INSERT INTO runs VALUES (?, ?, ?)", last.seq, run.length, keys);
    return this.writeRow(last, undefined, run) + keys.length;
  }

  private writeRow(event: RecordedEvent, key: string | undefined, content: unknown): number {
    const body = JSON.stringify(content);
    const watch = "watch" in event ? event.watch : null;
    const values = [event.seq, Date.parse(event.at), event.type, watch, key, body];
    this.sql.run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", ...values);
    return body.length + INDEX_BYTES;
  }
}

/** About what a row's own columns and its index entries take. */
const INDEX_BYTES = 150;

function* runsOf(events: readonly RecordedEvent[]): Generator<RecordedEvent[]> {
  let run: RecordedEvent[] = [];
  for (const event of events) {
    const [first] = run;
    if (first && (run.length === RUN.longest || !sharesRow(first, event))) {
      yield run;
      run = [];
    }
    run.push(event);
  }
  yield run;
}

function sharesRow(a: RecordedEvent, b: RecordedEvent): boolean {
  return (
    a.type === "object.changed" &&
    b.type === "object.changed" &&
    a.watch === b.watch &&
    a.at === b.at
  );
}

function select(from: string, clauses: Clause[]): Clause {
  const [where, ...values] = joined(clauses);
  return [`SELECT body, seq FROM ${from} WHERE ${where}`, ...values];
}

function joined(clauses: Clause[]): Clause {
  const where = clauses.map(([text]) => text).join(" AND ");
  return [where, ...clauses.flatMap(([, ...values]) => values)];
}

function conditions({ after = 0, before, from, to, types, watch }: Omit<EventQuery, "limit">) {
  // SQLite seeks to only one lower bound, and would scan from there to the other.
  const clauses: Clause[] = [
    from === undefined ? ["seq > ?", after] : [`seq > max(?, ${FIRST_FROM} - 1)`, after, from],
  ];
  if (before !== undefined) clauses.push([`seq <= ${ROW_OF}`, before - 1, before]);
  if (to !== undefined) clauses.push([`seq <= ${LAST_UP_TO}`, to]);
  if (types) clauses.push([`type IN (${types.map(() => "?").join()})`, ...types]);
  if (watch !== undefined) clauses.push(["watch = ?", watch]);
  return clauses;
}
