import { hash } from "node:crypto";

/**
 * A seeded sequence. Each actor has a named one of its own, so its choices are the same in every
 * run of a seed, however the actors interleave.
 */
export class Random {
  private draws = 0;

  constructor(private readonly name: string) {}

  fork(name: string): Random {
    return new Random(`${this.name}/${name}`);
  }

  /** A whole number; both ends are possible. */
  between(least: number, most: number): number {
    const draw = hash("sha1", `${this.name}#${this.draws++}`, "buffer").readUInt32BE();
    return least + (draw % (most - least + 1));
  }

  chance(percent: number): boolean {
    return this.between(1, 100) <= percent;
  }

  shuffle<Item>(items: readonly Item[]): Item[] {
    return items
      .map((item) => ({ item, rank: this.between(0, 2 ** 31) }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  }
}
