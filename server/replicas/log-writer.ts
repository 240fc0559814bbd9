import type { Append, Lease, SharedLog } from "../store/postgres/shared-log";
import { pause } from "../util/signals";
import { encode, type Entry } from "./entry";

const RETRY_MS = 100;
const REHEARSE_MS = 2000;
/** Appends that fail within this long of a rehearsal show that it misled, and none follows soon. */
const MISLED = { withinMs: 30_000, restMs: 120_000 };

type Batch = Pick<Append, "last" | "aliveAt"> & { kept?: Entry; brief?: Entry };

/** Appends for one epoch, one batch at a time. */
export class LogWriter {
  /** Why the append under way has failed so far. */
  failure: Error | undefined;
  private readonly ended = new AbortController();

  constructor(
    private readonly log: SharedLog,
    public lease: Lease,
  ) {}

  /** Set once another has taken the lease, or `stop` has been called. */
  get isOver(): boolean {
    return this.ended.signal.aborted;
  }

  /** Tries until the batch is in the log, or the epoch is over. Says whether it is known to be in. */
  async append({ kept, brief, ...batch }: Batch): Promise<boolean> {
    const bodies = { kept: kept && (await encode(kept)), brief: brief && (await encode(brief)) };
    while (!this.isOver) {
      try {
        const next = await this.log.append(this.lease, { ...batch, ...bodies });
        this.failure = undefined;
        if (!next) break;
        this.lease = next;
        return true;
      } catch (error) {
        this.failure = error as Error;
        await pause(RETRY_MS, this.ended.signal);
      }
    }
    this.stop();
    return false;
  }

  stop(): void {
    this.ended.abort();
  }
}

/**
 * Whether a database that answers would take an append, which a full one would not. A replica that
 * is alone asks this first, since to try in earnest it must end its term, and its alerts with it.
 */
export class Rehearsals {
  private dueAt = 0;
  private passedAt = -Infinity;

  constructor(private readonly log: SharedLog) {}

  /** False while none is due. Rejects with what PostgreSQL says of one that fails. */
  async pass(): Promise<boolean> {
    if (performance.now() < this.dueAt) return false;
    this.dueAt = performance.now() + REHEARSE_MS;
    await this.log.rehearseAppend();
    this.passedAt = performance.now();
    return true;
  }

  /** The replica has had to go alone from a database that answers. */
  noteUnwritable(): void {
    const now = performance.now();
    if (now - this.passedAt < MISLED.withinMs) this.dueAt = now + MISLED.restMs;
  }
}
