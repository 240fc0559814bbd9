import { withFields } from "../util/with-fields";
import { LongMap } from "./long-map";

const LONG = 2000;

/** Copies a map at its first write, so a batch costs one copy however many events it holds. */
export class Table<Row extends object> {
  private copy: Map<string, Row> | LongMap<Row> | undefined;

  /** `onChange` hears of each row whose assessment may have changed. */
  constructor(
    private readonly original: ReadonlyMap<string, Row>,
    private readonly onChange: (key: string) => void,
  ) {}

  get rows(): ReadonlyMap<string, Row> {
    return this.copy ?? this.original;
  }

  get(key: string): Row | undefined {
    return this.rows.get(key);
  }

  values(): Iterable<Row> {
    return this.rows.values();
  }

  set(key: string, row: Row): void {
    this.writable().set(key, row);
    this.onChange(key);
  }

  /** Does nothing when the row is absent. */
  update(key: string, change: (row: Row) => Partial<Row>): void {
    const row = this.get(key);
    if (row) this.set(key, withFields(row, change(row)) as Row);
  }

  /** An `update` of what health does not depend on, such as a count of objects. */
  note(key: string, change: (row: Row) => Partial<Row>): void {
    const row = this.get(key);
    if (row) this.writable().set(key, withFields(row, change(row)) as Row);
  }

  /** Gives each row to `change`, which answers with that same row, another, or nothing to delete it. */
  revise(change: (row: Row) => Row | undefined): void {
    for (const [key, row] of this.rows) {
      const next = change(row);
      if (!next) this.delete(key);
      else if (next !== row) this.set(key, next);
    }
  }

  delete(key: string): void {
    if (this.writable().delete(key)) this.onChange(key);
  }

  private writable(): Map<string, Row> | LongMap<Row> {
    const { original } = this;
    return (this.copy ??= original.size < LONG ? new Map(original) : new LongMap(original));
  }
}
