import { gunzipSync, gzipSync } from "node:zlib";
import { COARSE, type RollupBlock } from "@/lib/protocol/slice";
import type { Point } from "@/lib/protocol/socket";
import { groupBy } from "@/lib/util/group-by";
import type { Interval } from "@/lib/util/interval";
import { parseJson } from "../util/parse";
import type { Steps } from "../util/steps";
import type { CoarseBlock } from "./journal";
import { pack, unpack } from "./packed";
import type { Sql } from "./sql";

/** So many series share a row of `coarse_rollups`: their counts, then means, then maxima. */
const SHELF = 256;
const OVERLAPS = "to_at >= ? AND from_at <= ?";

interface ShelfRow extends Interval {
  shelf: number;
  body: Buffer;
}

/**
 * A fine block is JSON. A coarse one has a single point for each series, in about three bytes:
 * series go by number, and a latency is one of a scale of steps that are 2% apart.
 */
export class RollupTables {
  private readonly numbers = new Map<string, number>();
  private isUntidy = false;

  constructor(private readonly sql: Sql) {}

  add(block: RollupBlock): void {
    this.sql.run("INSERT INTO rollups VALUES (?, ?, ?)", block.from, block.to, pack(block));
  }

  *addCoarse({ from, to, points }: CoarseBlock): Steps {
    if (this.isUntidy) this.forgetUnused();
    const shelves = new Map<number, Buffer>();
    for (let start = 0; start < points.length; start += 4 * SHELF) {
      const some = points.slice(start, start + 4 * SHELF);
      this.enrol(some.map(({ id }) => id));
      for (const { id, count, mean, max } of some) {
        const number = this.numbers.get(id) ?? 0;
        const shelf = Math.floor(number / SHELF);
        const cells = shelves.get(shelf) ?? Buffer.alloc(6 * SHELF);
        shelves.set(shelf, cells);
        [count, stepNear(mean), stepAbove(max)].forEach((value, field) =>
          cells.writeUInt16LE(Math.min(value, 0xffff), offsetOf(number, field)),
        );
      }
      yield;
    }
    for (const [shelf, cells] of shelves) {
      const values = [from, to, shelf, gzipSync(cells)];
      this.sql.run("INSERT INTO coarse_rollups VALUES (?, ?, ?, ?)", ...values);
      yield;
    }
  }

  /** A day of them is too much to hold, so each is read as its turn comes. */
  *fine({ from, to }: Interval): Generator<RollupBlock> {
    const text = `SELECT rowid FROM rollups WHERE ${OVERLAPS} ORDER BY from_at, rowid`;
    for (const row of this.sql.column<number>(text, from, to)) {
      const [body] = this.sql.column<Buffer>("SELECT body FROM rollups WHERE rowid = ?", row);
      if (body) yield unpack(body) as RollupBlock;
    }
  }

  bytesIn({ from, to }: Interval): number {
    const [fine = 0, coarse = 0] = ["rollups", "coarse_rollups"].map((table) =>
      this.sql.number(`SELECT sum(length(body)) FROM ${table} WHERE ${OVERLAPS}`, from, to),
    );
    return fine + coarse;
  }

  /** As an incident file holds them. */
  *coarse({ from, to }: Interval): Generator<RollupBlock> {
    const text = `${SHELF_ROWS} WHERE ${OVERLAPS} ORDER BY to_at`;
    const rows = this.sql.rows<ShelfRow>(text, from, to);
    const names = new Map(
      this.sql
        .rows<{ number: number; id: string }>("SELECT number, id FROM series")
        .map(({ number, id }) => [number, COARSE + id]),
    );
    for (const shelves of groupBy(rows, (row) => `${row.from}-${row.to}`).values()) {
      const block: RollupBlock = { from: shelves[0].from, to: shelves[0].to, series: {} };
      for (const { shelf, body } of shelves) {
        const cells = gunzipSync(body);
        for (let number = shelf * SHELF; number < (shelf + 1) * SHELF; number++) {
          const [name, { count, mean, max }] = [names.get(number), read(cells, number)];
          if (name && count > 0) block.series[name] = [[block.from, count, mean, max]];
        }
      }
      yield block;
    }
  }

  /** Those of the blocks that overlap a range. It does not parse the other series. */
  finePoints(id: string, range: Interval): Point[] {
    const label = `${JSON.stringify(id)}:[[`;
    return this.bodies(range).flatMap((body) => {
      const text = gunzipSync(body);
      const found = Math.max(text.indexOf(`,${label}`), text.indexOf(`{${label}`));
      if (found < 0) return [];
      const start = found + Buffer.byteLength(label) - 1;
      const buckets = parseJson(text.toString("utf8", start, text.indexOf("]]", start) + 2));
      return ((buckets ?? []) as RollupBlock["series"][string]).map(([at, count, mean, max]) => ({
        ...{ at, count, mean, max },
      }));
    });
  }

  coarsePoints(id: string, { from, to }: Interval): Point[] {
    const number = this.sql.number("SELECT number FROM series WHERE id = ?", id);
    if (number === undefined) return [];
    const text = `${SHELF_ROWS} WHERE shelf = ? AND ${OVERLAPS} ORDER BY to_at`;
    return this.sql
      .rows<ShelfRow>(text, Math.floor(number / SHELF), from, to)
      .map(({ from, to, body }) => ({
        at: from,
        ms: to + 1 - from,
        ...read(gunzipSync(body), number),
      }))
      .filter(({ count }) => count > 0);
  }

  *dropBefore(at: number): Steps {
    for (const table of ["rollups", "coarse_rollups"]) {
      const some = `SELECT rowid FROM ${table} WHERE to_at < ? LIMIT 200`;
      while (this.sql.run(`DELETE FROM ${table} WHERE rowid IN (${some})`, at) > 0) yield;
    }
    this.isUntidy = true;
  }

  /** Frees the numbers of series that are gone, a shelf at a time. */
  private forgetUnused(): void {
    this.isUntidy = false;
    const last = this.sql.number("SELECT max(number) FROM series") ?? -1;
    for (let shelf = 0; shelf * SHELF <= last; shelf++) {
      if (this.sql.number("SELECT 1 FROM coarse_rollups WHERE shelf = ?", shelf)) continue;
      const numbers = [shelf * SHELF, (shelf + 1) * SHELF - 1];
      this.sql.run("DELETE FROM series WHERE number BETWEEN ? AND ?", ...numbers);
    }
    this.numbers.clear();
  }

  private enrol(ids: string[]): void {
    const unknown = ids.filter((id) => !this.numbers.has(id));
    if (unknown.length === 0) return;
    const list = JSON.stringify(unknown);
    this.sql.run("INSERT OR IGNORE INTO series (id) SELECT value FROM json_each(?)", list);
    const text = "SELECT key, number FROM json_each(?) JOIN series ON series.id = value";
    for (const { key, number } of this.sql.rows<{ key: number; number: number }>(text, list)) {
      this.numbers.set(unknown[key] ?? "", number);
    }
  }

  private bodies({ from, to }: Interval): Buffer[] {
    const text = `SELECT body FROM rollups WHERE ${OVERLAPS} ORDER BY from_at, rowid`;
    return this.sql.column<Buffer>(text, from, to);
  }
}

const SHELF_ROWS = `SELECT from_at AS "from", to_at AS "to", shelf, body FROM coarse_rollups`;

function offsetOf(number: number, field: number): number {
  return 2 * (field * SHELF + (number % SHELF));
}

function read(cells: Buffer, number: number) {
  const cell = (field: number) => cells.readUInt16LE(offsetOf(number, field));
  return { count: cell(0), mean: valueOf(cell(1)), max: valueOf(cell(2)) };
}

function valueOf(step: number): number {
  return Math.round(500 * (1.02 ** step - 1)) / 1000;
}

function stepNear(ms: number): number {
  return Math.round(Math.log1p(2 * Math.max(0, ms)) / Math.log(1.02));
}

/** A spike is never made smaller than it was. */
function stepAbove(ms: number): number {
  const step = stepNear(ms);
  return valueOf(step) < ms ? step + 1 : step;
}
