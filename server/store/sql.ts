import type { Database, Statement } from "better-sqlite3";

export type Sql = ReturnType<typeof sqlOn>;

/** Runs statements, and prepares each only once. */
export function sqlOn(db: Database, beforeEach?: () => void) {
  const prepared = new Map<string, Statement>();
  function statement(text: string): Statement {
    beforeEach?.();
    const known = prepared.get(text) ?? db.prepare(text);
    prepared.set(text, known);
    return known;
  }
  return {
    /** Gives the number of rows that it changed. */
    run: (text: string, ...values: unknown[]) => statement(text).run(...values).changes,
    rows: <Row>(text: string, ...values: unknown[]) => statement(text).all(...values) as Row[],
    column: <Value>(text: string, ...values: unknown[]) =>
      statement(text)
        .pluck()
        .all(...values) as Value[],
    /** Nothing else can be written until this has been read to its end, or left. */
    each: <Value>(text: string, ...values: unknown[]) =>
      statement(text)
        .pluck()
        .iterate(...values) as IterableIterator<Value>,
    number: (text: string, ...values: unknown[]) =>
      (statement(text)
        .pluck()
        .get(...values) as number | null | undefined) ?? undefined,
  };
}
