import { randomUUID } from "node:crypto";
import type { EventBody, RecordedEvent } from "@/lib/core/events";
import { isoTime } from "@/lib/model/model";
import { freshen, reduce } from "@/lib/core/reduce";
import type { Interval } from "@/lib/timeline/spans";
import type { State } from "@/lib/core/state";
import { RECENT_MS } from "@/lib/model/trail";
import type { Commit, History, StoredObject } from "../store/journal";
import { Archive, type Opener, type Past } from "./archive";
import { missedChanges } from "./missed-changes";
import type { Reporter, Sighting } from "./reporter";
import type { Limits } from "./retention";
import { Sightings } from "./sightings";
import { SteadyClock } from "./steady-clock";

const BATCH_MS = 15;
const TEND_MS = 1000;
const NOTABLE_LEAD_MS = 10_000;
/** Freshness and roll-ups are journalled this often. */
const HEARTBEAT_MS = 30_000;

export type BatchListener = (events: readonly RecordedEvent[], afterSeq: number) => void;
type Contents = ReadonlyMap<string, readonly StoredObject[]>;

export interface RecorderOptions {
  open: Opener;
  limits: Limits;
  run: { demo: boolean; incident?: string };
  /** The objects of every running watch, for a journal that has missed some of their changes. */
  contents: () => Contents;
  /** Hears every batch, from the very first. */
  listener?: BatchListener;
  clock?: SteadyClock;
}

/** Numbers events, commits them, folds them into the state, and only then hands them on. */
export class Recorder implements Reporter {
  readonly sightings = new Sightings();
  readonly archive: Archive;
  readonly clock: SteadyClock;
  private state: State;
  private seq: number;
  private pending: RecordedEvent[] = [];
  private baselines = new Map<number, Contents>();
  private lastStamp = { now: NaN, at: "" };
  private batchTimer: NodeJS.Timeout | undefined;
  private readonly timers: NodeJS.Timeout[];
  private readonly listeners = new Set<BatchListener>();

  constructor(private readonly options: RecorderOptions) {
    const clock = (this.clock = options.clock ?? new SteadyClock());
    this.archive = new Archive(options.open, options.limits, clock);
    if (options.listener) this.subscribe(options.listener);
    const past = this.archive.start();
    this.state = past.state;
    this.seq = past.state.seq;
    clock.notBefore(past.aliveAt ?? 0);

    const unseenSince = past.aliveAt === undefined ? undefined : isoTime(past.aliveAt);
    this.emit({ type: "run.started", run: randomUUID(), ...options.run, unseenSince });
    // Read after the start was stamped, so that the gap leaves no moment before it uncovered.
    const now = clock.now();
    for (const body of accountOf(past, now)) this.emit(body);
    this.flush();
    const { rollups } = this.sightings;
    this.archive.write((journal) => {
      rollups.restore(journal.rollups({ from: now - RECENT_MS, to: now }), now);
    });
    rollups.earlier = (id, range) =>
      this.archive.read((journal) => journal.points(id, range)) ?? [];
    this.timers = [
      setInterval(() => this.tend(), TEND_MS),
      setInterval(() => this.heartbeat(), HEARTBEAT_MS),
    ];
  }

  emit(body: EventBody, baseline?: readonly StoredObject[]): void {
    const now = this.clock.now();
    this.pending.push({ seq: ++this.seq, at: this.stampOf(now), ...body });
    this.batchTimer ??= setTimeout(() => this.flush(), BATCH_MS);
    if (body.type === "watch.added") this.sightings.forgetWatch(body.watch);
    if (body.type === "watch.listed" && baseline) {
      this.baselines.set(this.seq, new Map([[body.watch, baseline]]));
    }
  }

  sighted(sighting: Sighting): void {
    this.sightings.note(sighting, this.clock.now());
  }

  /** The fold of every event emitted so far. */
  folded(): State {
    this.flush();
    return this.state;
  }

  /** The state now: the fold, with the time at which each thing was last seen: of nodes, only these. */
  current(nodeKeys?: Iterable<string>): State {
    const state = this.folded();
    const now = this.clock.now();
    // So that a crash cannot turn a moment that someone has been shown into a gap.
    this.archive.write((journal) => journal.markAlive(now));
    const freshness = this.sightings.freshness(state, nodeKeys ?? state.nodes.keys());
    return freshen(state, isoTime(now), freshness);
  }

  /** All that has been recorded, up to this moment. */
  history(): History {
    this.flush();
    const { history } = this.archive;
    const { rollups } = this.sightings;
    const upTo = ({ to }: Interval) => Math.min(to, this.clock.now());
    return {
      ...history,
      rollups: (range) => [...history.rollups(range), ...rollups.unsaved(upTo(range))],
      points: (id, range) => [
        ...history.points(id, range),
        ...rollups.unsavedPoints(id, upTo(range)),
      ],
    };
  }

  /** A watch and its objects as they were last recorded, unless some of that may be missing. */
  recall(id: string) {
    const { seq, watches } = this.folded();
    const watch = watches.get(id);
    if (!watch) return undefined;
    const objects = this.archive.read((journal) => journal.objects(id, seq));
    return objects && { watch, objects };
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
    this.archive.close();
  }

  /** Its timer calls this every 30 s. So must whoever runs its clock faster than that. */
  heartbeat({ last = false } = {}): void {
    const state = this.folded();
    const now = this.clock.now();
    this.sightings.prune(state, now);
    this.emit({ type: "heartbeat", ...this.sightings.freshness(state, []) });
    this.archive.writeSoon((journal) =>
      this.sightings.rollups.save(journal, now, { partial: last }),
    );
  }

  private flush(): void {
    clearTimeout(this.batchTimer);
    this.batchTimer = undefined;
    const { pending: events, baselines } = this;
    if (events.length === 0) return;
    this.pending = [];
    this.baselines = new Map();

    this.sightings.countChanges(events);
    const state = reduce(this.state, events);
    this.archive.commit({ events, baselines }, state);
    // A client must not take these events for recorded, so the news of a failure goes with them.
    const news = this.stamp(this.outageNews(state));
    this.publish([...events, ...news], reduce(state, news));
  }

  private publish(events: readonly RecordedEvent[], state: State): void {
    const afterSeq = this.state.seq;
    this.state = state;
    this.seq = state.seq;
    for (const listener of this.listeners) listener(events, afterSeq);
  }

  private tend(): void {
    this.flush();
    if (this.archive.outage && this.state.run.recordingStopped) {
      const commit = this.archive.resume((recorded, past) => this.restate(recorded, past));
      if (commit?.checkpoint) this.publish(commit.events, commit.checkpoint);
    } else this.archive.tend();
    for (const body of this.outageNews(this.state)) this.emit(body);

    const lead = this.clock.lead();
    const leadMs = lead > NOTABLE_LEAD_MS ? lead : undefined;
    const wasAhead = this.state.run.clockLeadMs !== undefined;
    if (wasAhead !== (leadMs !== undefined)) this.emit({ type: "clock.lead", leadMs });
  }

  private outageNews({ run }: State): EventBody[] {
    const { outage } = this.archive;
    return outage && !run.recordingStopped
      ? [{ type: "recording.stopped", error: outage.error }]
      : [];
  }

  /** A commit that ends an outage: the gap, with the whole state and every object as they are now. */
  private restate(recorded: History, past: Past | undefined): Commit {
    this.seq = Math.max(this.seq, past?.state.seq ?? 0);
    this.clock.notBefore(past?.aliveAt ?? 0);
    const { from = 0, error: detail } = this.archive.outage ?? {};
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
function accountOf({ aliveAt, setAside }: Past, until: number): EventBody[] {
  if (setAside !== undefined) return [{ type: "history.setAside", file: setAside }];
  if (aliveAt === undefined || aliveAt > until) return [];
  return [
    { type: "observation.gap", cause: "restart", from: isoTime(aliveAt), to: isoTime(until) },
  ];
}
