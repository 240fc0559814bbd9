/** Each key's place among the rows. Copies share it, and each sees as far as its own rows reach. */
interface Index {
  places: Map<string, number>;
  end: number;
}

/**
 * A map that is cheap to copy. A copy of a `Map` hashes every key again, which takes milliseconds at
 * 50,000 rows. A copy of this is an array of its rows, until it deletes one.
 */
export class LongMap<Row> implements ReadonlyMap<string, Row> {
  size = 0;
  private index: Index = { places: new Map(), end: 0 };
  private isIndexShared = false;
  /** A deleted row leaves a hole. */
  private rows: (Row | undefined)[] = [];

  constructor(original: ReadonlyMap<string, Row>) {
    if (original instanceof LongMap) this.share(original as LongMap<Row>);
    else this.reindex(original);
  }

  get(key: string): Row | undefined {
    const place = this.index.places.get(key);
    return place === undefined ? undefined : this.rows[place];
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  set(key: string, row: Row): void {
    const place = this.index.places.get(key);
    if (place !== undefined && place < this.rows.length) {
      this.rows[place] = row;
      return;
    }
    // Another copy has added keys of its own.
    if (this.index.end > this.rows.length) this.reindex(this);
    this.index.places.set(key, this.index.end++);
    this.rows.push(row);
    this.size += 1;
  }

  delete(key: string): boolean {
    if (!this.has(key)) return false;
    if (this.isIndexShared) this.reindex(this);
    this.rows[this.index.places.get(key) ?? 0] = undefined;
    this.size -= 1;
    return this.index.places.delete(key);
  }

  values(): MapIterator<Row> {
    const { rows, size } = this;
    return (
      size < rows.length ? rows.filter((row) => row !== undefined) : (rows as Row[])
    ).values();
  }

  *keys(): MapIterator<string> {
    for (const [key] of this) yield key;
  }

  *entries(): MapIterator<[string, Row]> {
    const { index, rows } = this;
    for (const [key, place] of index.places) {
      if (place >= rows.length) return;
      yield [key, rows[place] as Row];
    }
  }

  [Symbol.iterator](): MapIterator<[string, Row]> {
    return this.entries();
  }

  forEach(visit: (row: Row, key: string, map: ReadonlyMap<string, Row>) => void): void {
    for (const [key, row] of this) visit(row, key, this);
  }

  private share(original: LongMap<Row>): void {
    this.index = original.index;
    this.rows = original.rows.slice();
    this.size = original.size;
    this.isIndexShared = original.isIndexShared = true;
  }

  private reindex(entries: Iterable<[string, Row]>): void {
    const places = new Map<string, number>();
    const rows: Row[] = [];
    for (const [key, row] of entries) places.set(key, rows.push(row) - 1);
    this.index = { places, end: rows.length };
    this.isIndexShared = false;
    this.rows = rows;
    this.size = rows.length;
  }
}
