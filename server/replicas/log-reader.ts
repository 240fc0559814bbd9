import { rmSync } from "node:fs";
import { join } from "node:path";
import { reduce } from "@/lib/core/reduce";
import { emptyState, fromSnapshot, toSnapshot, type State } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import type { Commit, Journal } from "../store/journal";
import { unpack } from "../store/packed";
import type { SharedCheckpoint, SharedLog, Standing } from "../store/postgres/shared-log";
import { giveWay } from "../util/steps";
import { commitOf, encode, markOf, type Entry, type Start } from "./entry";
import { Diverged, type ReplicaRecorder } from "./replica-recorder";

/** Further behind the newest checkpoint than this, starting from it is the quicker way. */
const MOST_EVENTS_BEHIND = 100_000;
const EVENTS_AT_A_TIME = 2000;
/** Older history is not fetched only to be pruned again. */
const FULL = 0.8;

/** Keeps a replica's journal a copy of the shared log: its present first, and then its past. */
export class LogReader {
  /** Whether the journal's end is known to be in the log. */
  isPlaced = false;
  /** The last entry that the recorder has taken. */
  private position = 0;

  constructor(
    private readonly log: SharedLog,
    private readonly recorder: ReplicaRecorder,
    private readonly dir: string,
  ) {}

  /**
   * Finds the journal's place in the log. One that has none there, because it is empty, long out
   * of date or of a database since restored, starts again from a checkpoint. Says whether it did.
   */
  async findPlace({ isSound }: { isSound: boolean }): Promise<boolean> {
    const { log, recorder } = this;
    const newest = (await log.checkpointUpTo()) ?? (await this.addOrigin());
    const state = recorder.committed();
    const isNear = isSound && newest.seq - state.seq < MOST_EVENTS_BEHIND;
    const position = isNear ? await log.positionOf(markOf(state)) : undefined;
    if (position !== undefined) {
      // It may have read on from there, through entries that held no events.
      this.position = Math.max(this.position, position);
      this.isPlaced = true;
      return false;
    }

    const start = unpack(await log.checkpointBody(newest)) as Start;
    recorder.reopen(() => {
      for (const suffix of ["", "-wal", "-shm"]) {
        rmSync(join(this.dir, `history.db${suffix}`), { force: true });
      }
    });
    recorder.startFrom(start);
    this.position = newest.position;
    this.isPlaced = true;
    return true;
  }

  /** Takes the log up to its end as it stood. Throws `Diverged` where that cannot be done. */
  async readTo(end: Standing): Promise<void> {
    const { recorder } = this;
    if (this.position > end.position) throw new Diverged("the log has lost its end");
    for await (const { entries, position } of this.pages(this.position, end.position)) {
      recorder.apply(entries);
      this.position = position;
    }
    if (recorder.committed().seq !== end.seq) throw new Diverged("the log has been pruned");
    this.position = end.position;
  }

  /** Fetches the history from before the journal's first checkpoint, newest first. */
  async backfill(signal: AbortSignal): Promise<void> {
    const { log, recorder } = this;
    const { journal } = recorder;
    const oldest = () => journal.read((open) => open.oldest());
    for (let end = oldest(); end; end = oldest()) {
      const { retention, maxSize } = journal.retention.limits;
      const size = journal.read((open) => open.sizeBytes()) ?? 0;
      if (end.at <= recorder.clock.now() - retention || size > FULL * maxSize) return;
      const [to, from] = [await log.checkpointUpTo(end.seq), await log.checkpointUpTo(end.seq - 1)];
      // A journal that starts anywhere else has been pruned, and wants nothing older.
      if (!from || to?.seq !== end.seq) return;

      const write = async (change: (open: Journal) => void) => {
        await giveWay(signal);
        if (oldest()?.seq === to.seq) journal.write(change);
      };
      await write((open) => open.dropLeftovers());
      await this.copySpan(from, to, write, signal);
    }
  }

  /**
   * Events go in from the last to the first, and checkpoints after them all. So however it is cut
   * short, the events have no hole, and every moment that can be asked for is whole.
   */
  private async copySpan(
    from: SharedCheckpoint,
    to: SharedCheckpoint,
    write: (change: (open: Journal) => void) => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    const start = unpack(await this.log.checkpointBody(from)) as Start;
    let state = fromSnapshot(start.state);
    const checkpoints = [state];
    const parts: Entry[][] = [];
    for await (const { entries } of this.pages(from.position, to.position)) {
      for (const part of inParts(entries)) {
        const given = part.at(-1)?.state;
        const after = part.find((entry) => entry.events)?.after ?? state.seq;
        if (after !== state.seq) throw new Error("the log was pruned while it was read");
        state = given ? fromSnapshot(given) : reduce(state, commitOf(part).events);
        const isFar = state.seq - (checkpoints.at(-1)?.seq ?? 0) >= EVENTS_AT_A_TIME;
        if (state.seq < to.seq && (given ?? isFar)) checkpoints.push(state);
        parts.push(part);
        await giveWay(signal);
      }
    }
    if (state.seq !== to.seq) throw new Error("the log was pruned while it was read");

    const append = async (commit: Commit) => {
      let settling: Iterator<void> | undefined;
      await write((open) => (open.append(commit), (settling = open.settle())));
      for (let isDone = false; !isDone;) {
        isDone = true;
        await write(() => (isDone = settling?.next().done ?? true));
      }
    };
    for (const part of parts.reverse()) {
      await append(commitOf(part));
      for (const { rollups = [], coarse = [] } of part) {
        if (rollups.length > 0) await write((open) => open.load({ rollups }));
        for (const block of coarse) {
          await write(() =>
            this.recorder.journal.writeSoon((open) => open.addCoarseRollups(block)),
          );
        }
      }
    }
    await append(commitOf([start]));
    await write((open) => {
      for (const checkpoint of checkpoints.reverse()) open.append({ events: [], checkpoint });
    });
  }

  private async *pages(after: number, through: number) {
    for (let position = after; position < through;) {
      const rows = await this.log.read(position, through);
      position = rows.at(-1)?.position ?? through;
      yield { entries: rows.map(({ body }) => unpack(body) as Entry), position };
    }
  }

  /** A new log begins with a checkpoint of nothing, so that there is always one to start from. */
  private async addOrigin(): Promise<SharedCheckpoint> {
    const state: State = { ...emptyState, at: isoTime(this.recorder.clock.now()) };
    const origin = { ...markOf(state), position: 0 };
    await this.log.addCheckpoint(origin, await encode({ state: toSnapshot(state), baselines: [] }));
    return origin;
  }
}

/** Runs of entries that are each quick to fold and to write. An entry with a state ends its run. */
function* inParts(entries: readonly Entry[]): Generator<Entry[]> {
  let [part, events]: [Entry[], number] = [[], 0];
  for (const entry of entries) {
    part.push(entry);
    events += entry.events?.length ?? 0;
    if (!entry.state && events < EVENTS_AT_A_TIME) continue;
    yield part;
    [part, events] = [[], 0];
  }
  if (part.length > 0) yield part;
}
