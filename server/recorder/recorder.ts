import { randomUUID } from "node:crypto";
import type { EventBody, RecordedEvent } from "@/lib/core/events";
import { freshen, hasTurned, reduce } from "@/lib/core/reduce";
import type { State } from "@/lib/core/state";
import type { Gap } from "@/lib/kinds/run/run";
import { isoTime } from "@/lib/model/fields";
import { RECENT_MS } from "@/lib/model/trail";
import type { Commit, History, StoredObject } from "../store/journal";
import { SteadyClock } from "../util/clock";
import { GuardedJournal, type Opener, type Past } from "./guarded-journal";
import { missedChanges, objectsAfter } from "./missed-changes";
import type { Reporter, Sighting } from "./reporter";
import type { Limits } from "./retention";
import { Sightings } from "./sightings";

const BATCH_MS = 15;
const TEND_MS = 1000;
const NOTABLE_LEAD_MS = 10_000;
/** Freshness and roll-ups are journalled this often. */
const HEARTBEAT_MS = 30_000;

export type BatchListener = (events: readonly RecordedEvent[], afterSeq: number) => void;
type Contents = ReadonlyMap<string, readonly StoredObject[]>;

export interface Run {
  demo: boolean;
  incident?: string;
  replica?: string;
}

/** Why nothing was recorded before a run. */
type Absence = Pick<Gap, "cause" | "detail">;

export interface RecorderOptions {
  open: Opener;
  limits: Limits;
  /** The run to begin at once. A replica begins one only when its turn comes. */
  run?: Run;
  /** The objects of every running watch, for a journal that has missed some of their changes. */
  contents: () => Contents;
  /** Hears every batch, from the very first. */
  listener?: BatchListener;
  clock?: SteadyClock;
}

/**
 * Numbers events, and gathers them into batches. Each batch is folded into a new state, committed
 * to the journal, and only then shown: to listeners, and as `committed()`. The fold comes first
 * because a commit may carry it as a checkpoint. No read commits or writes anything.
 */
export class Recorder implements Reporter {
  readonly sightings = new Sightings();
  readonly journal: GuardedJournal;
  readonly clock: SteadyClock;
  protected state: State;
  private seq: number;
  protected pending: RecordedEvent[] = [];
  /** The fold of the state and of the first `count` pending events. */
  private ahead: { state: State; count: number } | undefined;
  private awaitingCommit: { seq: number; resolve: () => void }[] = [];
  private shownUpTo = -Infinity;
  protected baselines = new Map<number, Contents>();
  private lastStamp = { now: NaN, at: "" };
  private batchTimer: NodeJS.Timeout | undefined;
  private readonly timers: NodeJS.Timeout[];
  private readonly listeners = new Set<BatchListener>();
  private readonly interruptListeners = new Set<() => void>();

  constructor(private readonly options: RecorderOptions) {
    const clock = (this.clock = options.clock ?? new SteadyClock());
    this.journal = new GuardedJournal(options.open, options.limits, clock);
    if (options.listener) this.subscribe(options.listener);
    const past = this.journal.start();
    this.state = past.state;
    this.seq = past.state.seq;
    if (options.run) this.begin(options.run, past);
    this.restoreRollups();
    this.sightings.rollups.earlier = (id, range) =>
      this.journal.read((journal) => journal.points(id, range)) ?? [];
    this.timers = [
      setInterval(() => this.tend(), TEND_MS),
      setInterval(() => this.heartbeat(), HEARTBEAT_MS),
    ];
  }

  emit(body: EventBody, baseline?: readonly StoredObject[]): void {
    const now = this.clock.now();
    this.pending.push({ seq: ++this.seq, at: this.stampOf(now), ...body });
    this.flushSoon();
    if (body.type === "watch.added") this.sightings.forgetWatch(body.watch);
    if (body.type === "watch.listed" && baseline) {
      this.baselines.set(this.seq, new Map([[body.watch, baseline]]));
    }
  }

  sighted(sighting: Sighting): void {
    this.sightings.note(sighting, this.clock.now());
    this.flushSoon();
  }

  /** What clients may be shown: the fold of every batch that listeners have been given. */
  committed(): State {
    return this.state;
  }

  /** For sources, which must see what they have just emitted. A crash may yet lose some of it. */
  withPending(): State {
    const { state, count } = this.ahead ?? { state: this.state, count: 0 };
    if (count === this.pending.length) return state;
    this.ahead = { state: reduce(state, this.pending.slice(count)), count: this.pending.length };
    return this.ahead.state;
  }

  /** Waits for the batch that is being gathered, if there is one, without hurrying it. */
  whenCommitted(): Promise<void> {
    if (this.pending.length === 0) return Promise.resolve();
    return new Promise((resolve) => this.awaitingCommit.push({ seq: this.seq, resolve }));
  }

  /** The latest moment that the committed state speaks for: now, or just before a pending event. */
  committedUpTo(): number {
    const [first] = this.pending;
    const upTo = first ? Date.parse(first.at) - 1 : this.clock.now();
    // Several things can happen in one millisecond, and this must not go back.
    return (this.shownUpTo = Math.max(this.shownUpTo, upTo, Date.parse(this.state.at)));
  }

  /** The committed state, with the time at which each thing was last seen: of nodes, only these. */
  current(nodeKeys?: Iterable<string>): State {
    const { state } = this;
    const freshness = this.sightings.freshness(state, nodeKeys ?? state.nodes.keys());
    return freshen(state, isoTime(this.committedUpTo()), freshness);
  }

  /** The time up to now for which the committed state cannot speak. Only a replica has any. */
  staleGap(): Gap | undefined {
    return undefined;
  }

  /** Whether the sources have emitted nothing that is not yet committed. */
  isLevel(): boolean {
    return this.pending.length === 0;
  }

  /** All that has been committed. */
  history(): History {
    return this.journal.history;
  }

  /**
   * Hands a watch that is starting its objects as they were last recorded, unless some may be
   * missing. What its predecessor emitted counts, whether or not it has been committed.
   */
  handOver(id: string) {
    const watch = this.withPending().watches.get(id);
    if (!watch) return undefined;
    const recorded = this.journal.read((journal) => journal.objects(id, this.state.seq));
    const pending = { events: this.pending, baselines: this.baselines };
    const objects = objectsAfter(id, recorded, pending);
    return objects && !this.journal.outage ? { watch, objects } : undefined;
  }

  /** Takes up the recent roll-ups that the journal has. */
  restoreRollups(): void {
    const now = this.clock.now();
    this.journal.write((journal) => {
      this.sightings.rollups.restore(journal.rollups({ from: now - RECENT_MS, to: now }), now);
    });
  }

  /** Calls the listener when the batches stop following from those before, or stop coming. */
  onInterrupt(listener: () => void): void {
    this.interruptListeners.add(listener);
  }

  subscribe(listener: BatchListener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Call it after the sources have stopped. */
  close(): void {
    this.timers.forEach(clearInterval);
    this.heartbeat({ last: true });
    this.flush();
    clearTimeout(this.batchTimer);
    this.journal.close();
  }

  /** Its timer calls this every 30 s. So must whoever runs its clock faster than that. */
  heartbeat({ last = false } = {}): void {
    this.flush();
    const state = this.withPending();
    const now = this.clock.now();
    this.sightings.prune(state, now);
    this.emit({ type: "heartbeat", ...this.sightings.withUnpublished(state) });
    this.saveRollups(now, last);
  }

  /** Commits what is pending. A timer calls this. So must whoever runs its clock by hand. */
  flush(): void {
    this.cancelFlush();
    this.sightings.cut();
    this.sightings.publish();
    const { pending: events, baselines } = this;
    if (events.length === 0) return;
    const state = this.withPending();
    this.sightings.countChanges(events);
    this.journal.commit({ events, baselines }, state);
    // A client must not take these events for recorded, so the news of a failure goes with them.
    const news = this.stamp(this.outageNews(state));
    this.publish([...events, ...news], reduce(state, news));
  }

  protected begin(run: Run, past: Omit<Past, "state">, absence?: Absence): void {
    this.clock.notBefore(past.aliveAt ?? 0);
    const unseenSince = past.aliveAt === undefined ? undefined : isoTime(past.aliveAt);
    this.emit({ type: "run.started", run: randomUUID(), ...run, unseenSince });
    // Read after the start was stamped, so that the gap leaves no moment before it uncovered.
    for (const body of accountOf(past, this.clock.now(), absence)) this.emit(body);
    this.flush();
  }

  protected saveRollups(now: number, partial: boolean): void {
    this.journal.writeSoon((journal) => this.sightings.rollups.save(journal, now, { partial }));
  }

  protected cancelFlush(): void {
    clearTimeout(this.batchTimer);
    this.batchTimer = undefined;
  }

  protected flushSoon(): void {
    this.batchTimer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  /** Shows a batch. What was emitted after it stays pending. */
  protected publish(events: readonly RecordedEvent[], state: State): void {
    const afterSeq = this.state.seq;
    const isLater = (seq: number) => seq > state.seq;
    const { ahead, pending } = this;
    this.state = state;
    this.seq = Math.max(this.seq, state.seq);
    this.pending = isLater(this.seq) ? pending.filter(({ seq }) => isLater(seq)) : [];
    const shown = pending.length - this.pending.length;
    this.ahead =
      ahead && ahead.count > shown ? { ...ahead, count: ahead.count - shown } : undefined;
    this.baselines = new Map([...this.baselines].filter(([seq]) => isLater(seq)));
    for (const { seq, resolve } of this.awaitingCommit) if (!isLater(seq)) resolve();
    this.awaitingCommit = this.awaitingCommit.filter(({ seq }) => isLater(seq));
    for (const listener of this.listeners) listener(events, afterSeq);
  }

  /** Goes on from a state, and forgets what was pending. */
  protected moveTo(state: State): void {
    this.state = state;
    this.seq = state.seq;
    this.pending = [];
    this.ahead = undefined;
    this.baselines = new Map();
    this.sightings.forgetUnpublished();
    for (const { resolve } of this.awaitingCommit.splice(0)) resolve();
  }

  protected interrupt(): void {
    for (const listener of this.interruptListeners) listener();
  }

  protected tend(): void {
    this.flush();
    if (this.journal.outage && this.state.run.recordingStopped) {
      const commit = this.journal.resume((recorded, past) => this.restate(recorded, past));
      if (commit?.checkpoint) this.publish(commit.events, commit.checkpoint);
    } else this.journal.tend();
    for (const body of this.outageNews(this.state)) this.emit(body);
    this.noteTime();
  }

  /** Records what the passing of time has changed. */
  protected noteTime(): void {
    const state = this.withPending();
    const lead = this.clock.lead();
    const leadMs = lead > NOTABLE_LEAD_MS ? lead : undefined;
    const wasAhead = state.run.clockLeadMs !== undefined;
    if (wasAhead !== (leadMs !== undefined)) this.emit({ type: "clock.lead", leadMs });

    const seen = this.sightings.withUnpublished(state);
    if (hasTurned(freshen(state, isoTime(this.clock.now()), seen))) {
      this.emit({ type: "heartbeat", ...seen });
    }
  }

  private outageNews({ run }: State): EventBody[] {
    const { outage } = this.journal;
    return outage && !run.recordingStopped
      ? [{ type: "recording.stopped", error: outage.error }]
      : [];
  }

  /** A commit that ends an outage: the gap, with the whole state and every object as they are now. */
  private restate(recorded: History, past: Past | undefined): Commit {
    this.seq = Math.max(this.seq, past?.state.seq ?? 0);
    this.clock.notBefore(past?.aliveAt ?? 0);
    const { from = 0, error: detail } = this.journal.outage ?? {};
    const to = isoTime(this.clock.now());
    const contents = this.options.contents();
    const events = this.stamp(
      [
        ...(past ? accountOf(past, from + 1) : []),
        { type: "observation.gap", cause: "unrecorded", from: isoTime(from), to, detail },
        ...missedChanges(recorded, this.state, contents, isoTime(from)),
        { type: "recording.resumed" },
      ],
      to,
    );
    const checkpoint = reduce(this.state, events);
    return { events, checkpoint, baselines: new Map([[checkpoint.seq, contents]]) };
  }

  /** Hundreds of events in a burst have the same time, and writing it out is not free. */
  private stampOf(now: number): string {
    if (now !== this.lastStamp.now) this.lastStamp = { now, at: isoTime(now) };
    return this.lastStamp.at;
  }

  /** Numbers events without using the numbers up. */
  private stamp(bodies: EventBody[], at = isoTime(this.clock.now())): RecordedEvent[] {
    return bodies.map((body, index) => ({ seq: this.seq + index + 1, at, ...body }));
  }
}

/** What there is to say of the time between a journal's past and `until`. */
function accountOf(
  { aliveAt, setAside }: Omit<Past, "state">,
  until: number,
  absence: Absence = { cause: "restart" },
): EventBody[] {
  if (setAside !== undefined) return [{ type: "history.setAside", file: setAside }];
  if (aliveAt === undefined || aliveAt > until) return [];
  return [{ type: "observation.gap", ...absence, from: isoTime(aliveAt), to: isoTime(until) }];
}
