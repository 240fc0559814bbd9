import type { Tone } from "@/lib/model/assessment";
import type { Side, Tally } from "@/lib/protocol/lab";

/** The charts of one run, all on one axis of seconds from its start. */
export class Tallies {
  private readonly tallies: Tally[] = [];
  private readonly began = performance.now();
  private lastSecond: number | undefined;

  add<Kind extends string>(side: Side | undefined, title: string, tones: Record<Kind, Tone>) {
    const kinds = Object.entries<Tone>(tones).map(([name, tone]) => ({
      name,
      tone,
      counts: [] as number[],
    }));
    this.tallies.push({ side, title, kinds });
    return (kind: Kind): void => {
      const counts = kinds.find(({ name }) => name === kind)?.counts;
      if (!counts || this.lastSecond !== undefined) return;
      const second = this.second();
      counts[second] = (counts[second] ?? 0) + 1;
    };
  }

  read(): Tally[] {
    const length = this.second() + 1;
    return this.tallies.map((tally) => ({
      ...tally,
      kinds: tally.kinds.map((kind) => ({
        ...kind,
        counts: Array.from({ length }, (_, second) => kind.counts[second] ?? 0),
      })),
    }));
  }

  /** Nothing is counted after this. */
  close(): void {
    this.lastSecond = this.second();
  }

  private second(): number {
    return this.lastSecond ?? Math.floor((performance.now() - this.began) / 1000);
  }
}
