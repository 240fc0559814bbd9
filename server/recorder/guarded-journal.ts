import { emptyState, type State } from "@/lib/core/state";
import type { Gap } from "@/lib/kinds/run/run";
import { isoTime } from "@/lib/model/fields";
import { foldUpTo, withGap } from "../queries/recording";
import { writeSummary } from "../queries/timeline/scan-health";
import type { Commit, History, Journal } from "../store/journal";
import { HistoryRefused } from "../store/migrate";
import { isCorruption, type OpenJournal } from "../store/open-journal";
import { memoryJournal } from "../store/sqlite-journal";
import type { SteadyClock } from "../util/clock";
import { errorCode, messageOf } from "../util/errors";
import { finish, type Steps } from "../util/steps";
import { Retention, type Limits } from "./retention";
import { WorkQueue } from "./work-queue";

/** The checkpoint of a state with more nodes is written after its commit, a piece at a time. */
const MOST_NODES_AT_ONCE = 1000;
/** With more events than this in a second, work that only makes reading quicker can wait. */
const BUSY_EVENTS = 5000;
const LONGEST_WAIT_SECONDS = 60;
const SUMMARIES_AT_A_TIME = 20;
/** A page takes dozens of turns of the event loop, and without a rest each would wait for a slice. */
const UPKEEP_REST_MS = 10;

export type Opener = (options: { corrupt: boolean }) => OpenJournal;

/** What a journal held when it was opened. */
export interface Past {
  state: State;
  /** Absent for a new journal. */
  aliveAt?: number;
  setAside?: string;
}

/** A journal that may fail. A failure never takes the live view with it, and never goes unsaid. */
export class GuardedJournal {
  readonly retention: Retention;
  /** Set from the first failure until `resume` succeeds. Nothing is written meanwhile. */
  outage: { from: number; error: string; isReadOnly: boolean } | undefined;
  private opened: OpenJournal | undefined;
  private corrupt = false;
  /** Answers reads while there is no journal. */
  private readonly empty = memoryJournal();
  /** What is still to be recorded, which is finished before closing. */
  private readonly writes = new WorkQueue((slice) => this.write(slice));
  /** Pruning and the like, which the next run can do as well. */
  private readonly upkeep = new WorkQueue((slice) => this.write(slice), UPKEEP_REST_MS);
  private eventsSinceTend = 0;
  private busySeconds = 0;
  /** The newest checkpoint, until the upkeep that follows one has been done. */
  private untended: State | undefined;

  constructor(
    private readonly opener: Opener,
    limits: Limits,
    private readonly clock: SteadyClock,
  ) {
    this.retention = new Retention(limits, clock.clocks);
  }

  /** Throws only for a folder that must not be used. */
  start(): Past {
    try {
      return this.open();
    } catch (error) {
      if (error instanceof HistoryRefused) throw error;
      this.fail(error, this.clock.now());
      return { state: emptyState };
    }
  }

  /** What has been recorded, with an outage that is still going on as a gap. */
  get history(): History {
    const journal = this.opened?.journal ?? this.empty;
    const gap = this.unrecorded();
    return gap ? withGap(journal, gap) : journal;
  }

  /** The outage that is going on, up to now. */
  unrecorded(): Gap | undefined {
    const { outage } = this;
    if (!outage) return undefined;
    const to = isoTime(this.clock.now() + 1);
    return { cause: "unrecorded", from: isoTime(outage.from), to, detail: outage.error };
  }

  /** Resolves once what is written in slices after a commit is in the file too. */
  whenWritten(): Promise<void> {
    return this.writes.whenIdle();
  }

  /** Makes a change to the journal, and says whether it was made. */
  write(change: (journal: Journal) => void, since = this.clock.now()): boolean {
    if (this.outage || !this.opened) return false;
    try {
      change(this.opened.journal);
      return true;
    } catch (error) {
      this.fail(error, since);
      return false;
    }
  }

  /** Reads from a journal that has missed nothing, or gives nothing. */
  read<Answer>(query: (journal: Journal) => Answer): Answer | undefined {
    let answer: Answer | undefined;
    this.write((journal) => (answer = query(journal)));
    return answer;
  }

  /** Makes a long change to the journal, in slices. */
  writeSoon(change: (journal: Journal) => Steps): void {
    this.write((journal) => this.writes.add(change(journal)));
  }

  /** `state` is the fold after the commit's events. */
  commit(commit: Commit, state: State): void {
    const checkpoint =
      commit.checkpoint ?? (this.retention.wantsCheckpoint(state) ? state : undefined);
    // The moment before the first event is the last that the journal is sure to have whole.
    const since = Date.parse(commit.events[0]?.at ?? state.at) - 1;
    this.write((journal) => {
      const isLarge = state.nodes.size > MOST_NODES_AT_ONCE;
      const isPutOff = checkpoint && !commit.checkpoint && isLarge && journal.oldest();
      this.append(journal, isPutOff ? commit : { ...commit, checkpoint }, checkpoint);
      if (isPutOff) this.writes.add(journal.addCheckpoint(state));
    }, since);
  }

  /** Call it every second. */
  tend(): void {
    this.write((journal) => {
      if (!this.opened?.isStillThere()) {
        this.release();
        throw new Error("history.db or its lock was deleted or replaced");
      }
      // After a crash, the gap begins at the last of these marks, or at a later event.
      journal.markAlive(this.clock.now());
      this.busySeconds = this.eventsSinceTend > BUSY_EVENTS ? this.busySeconds + 1 : 0;
      this.eventsSinceTend = 0;
      if (this.upkeep.isIdle) this.upkeep.add(this.keepUp(journal));
    });
  }

  /** Damage that a read has met stops the recording too, so that the file is set aside. */
  noteReadFailure(error: unknown): void {
    if (isCorruption(error)) this.fail(error, this.clock.now());
  }

  /**
   * Tries to end an outage. The journal has missed events, so `restate` must give a commit that
   * stands on its own. It is told of the journal's past when that has only now been opened.
   */
  resume(restate: (recorded: History, past: Past | undefined) => Commit): Commit | undefined {
    try {
      // SQLite opens a file that it may not write as read-only, and never looks again.
      if (this.outage?.isReadOnly) this.release();
      const past = this.opened ? undefined : this.open();
      const journal = this.opened?.journal ?? this.empty;
      // It may be the history itself that filled the disk, and the limits may have been lowered.
      finish(this.retention.prune(journal, this.clock.now(), { isFull: true }));
      const commit = restate(journal, past);
      this.append(journal, commit, commit.checkpoint);
      this.outage = undefined;
      return commit;
    } catch (error) {
      this.fail(error, this.clock.now());
      return undefined;
    }
  }

  /** Takes nothing more until `reopen`, for a replica whose events are not the shared log's. */
  stop(error: string, since: number): void {
    this.writes.finish();
    this.fail(new Error(error), since);
  }

  /** Closes it, lets `prepare` have its files, and opens it again as at a start. */
  reopen(prepare?: () => void): Past {
    this.release();
    this.outage = this.untended = undefined;
    try {
      prepare?.();
      return this.open();
    } catch (error) {
      this.fail(error, this.clock.now());
      return { state: emptyState };
    }
  }

  /** Does now all that would be done in slices. */
  catchUp(): void {
    this.writes.finish();
    this.upkeep.finish();
  }

  close(): void {
    this.writes.finish();
    this.write((journal) => journal.markAlive(this.clock.now()));
    this.release();
    this.empty.close();
  }

  private append(journal: Journal, commit: Commit, checkpoint: State | undefined): void {
    this.retention.committed(commit.events, journal.append(commit), checkpoint);
    if (commit.baselines?.size) this.writes.add(journal.settle());
    this.eventsSinceTend += commit.events.length;
    this.untended = checkpoint ?? this.untended;
  }

  private *keepUp(journal: Journal): Steps {
    yield* this.retention.prune(journal, this.clock.now());
    const state = this.untended;
    const canWait = this.busySeconds > 0 && this.busySeconds <= LONGEST_WAIT_SECONDS;
    if (!state || canWait || !this.writes.isIdle) return;
    this.untended = undefined;
    for (const watch of state.watches.keys()) {
      yield* journal.shorten(watch);
      yield;
    }
    // An older database has many to catch up on, and pruning must not wait for all of them.
    for (let left = SUMMARIES_AT_A_TIME; yield* writeSummary(journal); left--) {
      if (left > 0) continue;
      this.untended ??= state;
      return;
    }
  }

  private open(): Past {
    const opened = this.opener({ corrupt: this.corrupt });
    const { journal, setAside } = opened;
    this.corrupt = false;
    try {
      const state = foldUpTo(journal, Number.MAX_SAFE_INTEGER);
      const aliveAt = state && Math.max(Date.parse(state.at), journal.aliveAt() ?? 0);
      this.opened = opened;
      this.retention.lastRanAt(aliveAt);
      return { state: state ?? emptyState, aliveAt, setAside };
    } catch (error) {
      journal.close();
      this.corrupt = isCorruption(error) && setAside === undefined;
      if (this.corrupt) return this.open();
      throw error;
    }
  }

  private fail(error: unknown, since: number): void {
    const isReadOnly = errorCode(error)?.startsWith("SQLITE_READONLY") ?? false;
    this.outage = { from: this.outage?.from ?? since, error: messageOf(error), isReadOnly };
    this.giveUpWork();
    if (!isCorruption(error)) return;
    this.corrupt = true;
    this.release();
  }

  private giveUpWork(): void {
    this.writes.giveUp();
    this.upkeep.giveUp();
  }

  private release(): void {
    this.giveUpWork();
    this.opened?.journal.close();
    this.opened = undefined;
  }
}
