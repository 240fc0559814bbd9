import type { RecordedEvent } from "@/lib/events";
import type { EventQuery, Journal } from "./journal";
import { openDatabase } from "./open-database";

export function openSqliteJournal(dir: string): Journal {
  const { db, close } = openDatabase(dir);
  const insert = db.prepare("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)");

  return {
    append: db.transaction((events: readonly RecordedEvent[]) => {
      for (const event of events) {
        const watch = "watch" in event ? event.watch : null;
        const key = "key" in event ? event.key : null;
        insert.run(event.seq, Date.parse(event.at), event.type, watch, key, JSON.stringify(event));
      }
    }),

    read(query) {
      const { where, values } = conditions(query);
      const order = query.order === "desc" ? "DESC" : "ASC";
      return db
        .prepare<unknown[], string>(
          `SELECT body FROM events WHERE ${where} ORDER BY seq ${order} LIMIT ?`,
        )
        .pluck()
        .all(...values, query.limit)
        .map((body) => JSON.parse(body) as RecordedEvent);
    },

    close,
  };
}

function conditions({ after = 0, before, types, watch, key }: EventQuery) {
  const clauses: [sql: string, ...values: (string | number)[]][] = [["seq > ?", after]];
  if (before !== undefined) clauses.push(["seq < ?", before]);
  if (types) clauses.push([`type IN (${types.map(() => "?").join()})`, ...types]);
  if (watch !== undefined) clauses.push(["watch = ?", watch]);
  if (key !== undefined) clauses.push(["key = ?", key]);
  return {
    where: clauses.map(([sql]) => sql).join(" AND "),
    values: clauses.flatMap(([, ...values]) => values),
  };
}
