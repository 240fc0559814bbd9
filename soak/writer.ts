import { pause } from "@/server/util/signals";
import type { Version, Write } from "./history";
import type { Random } from "./random";

export type Edit = Omit<Write, "revision">;

/** The part of a store that one watch covers, reached directly and never through a fault. */
export interface Store {
  keys: string[];
  /** The most keys that one commit can change. */
  transactionSize: number;
  /** How many writes make a burst, and the pause between ordinary ones. */
  pace: { burst: number; pauseMs: number };
  /** Gives the revision of the commit. */
  commit(edits: Edit[], random: Random): Promise<string>;
  list(): Promise<Version[]>;
}

/**
 * The only writer of its keys. It has one write in flight at a time and is held while its store
 * restarts, so every outcome is known. A write that fails all the same ends the run.
 */
export class Writer {
  readonly log: Write[] = [];
  private readonly present = new Set<string>();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly random: Random,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    const { burst, pauseMs } = this.store.pace;
    while (!signal.aborted) {
      await this.write(this.random.chance(2) ? burst : 1);
      const isIdle = this.random.chance(2);
      await pause(this.random.between(0, isIdle ? 3000 : 2 * pauseMs), signal);
    }
  }

  /** Makes at least that many commits, back to back. */
  write(commits: number): Promise<void> {
    return this.hold(async () => {
      for (let made = 0; made < commits; made++) await this.step();
    });
  }

  /** Runs `work` with no write in flight. */
  hold<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => undefined);
    return result;
  }

  private async step(): Promise<void> {
    const { random, store } = this;
    const size = random.chance(15) ? random.between(1, store.transactionSize) : 1;
    const places = Array.from({ length: size }, () => random.between(0, store.keys.length - 1));
    const edits = [...new Set(places)]
      .flatMap((place) => store.keys[place] ?? [])
      .map((key) => this.editOf(key));
    await this.commit(edits);

    // Made again at once, so that a gap often hides both halves.
    const gone = edits.find(({ change }) => change === "deleted");
    if (gone && random.chance(50)) await this.commit([{ key: gone.key, change: "added" }]);
  }

  private editOf(key: string): Edit {
    if (!this.present.has(key)) return { key, change: "added" };
    return { key, change: this.random.chance(35) ? "deleted" : "modified" };
  }

  private async commit(edits: Edit[]): Promise<void> {
    const revision = await this.store.commit(edits, this.random);
    for (const edit of edits) {
      this.log.push({ ...edit, revision });
      if (edit.change === "deleted") this.present.delete(edit.key);
      else this.present.add(edit.key);
    }
  }
}
