import { randomUUID } from "node:crypto";
import type { EventBody, RecordedEvent } from "@/lib/events";
import { isoTime } from "@/lib/model";
import { freshen, reduce } from "@/lib/reducer/reduce";
import { emptyState, type State } from "@/lib/state";
import type { EventQuery, Journal } from "../journal/journal";
import { messageOf } from "../message-of";
import type { Reporter, Sighting } from "./reporter";
import { Sightings } from "./sightings";

const BATCH_MS = 15;
/** Freshness is journalled this often, so that a crash can be dated. */
const JOURNALLED_HEARTBEAT_MS = 30_000;

export type BatchListener = (events: readonly RecordedEvent[], afterSeq: number) => void;

/** Numbers events, commits them, folds them into the state, and only then hands them on. */
export class Recorder implements Reporter {
  readonly sightings = new Sightings();
  private state: State = emptyState;
  private seq: number;
  private pending: RecordedEvent[] = [];
  private batchTimer: NodeJS.Timeout | undefined;
  private readonly heartbeatTimer = setInterval(() => this.heartbeat(), JOURNALLED_HEARTBEAT_MS);
  private readonly listeners = new Set<BatchListener>();
  /** Set while the journal refuses writes. */
  private outage: { from: string; error: string } | undefined;

  constructor(
    private readonly journal: Journal,
    { demo }: { demo: boolean },
  ) {
    const [last] = journal.read({ order: "desc", limit: 1 });
    this.seq = last?.seq ?? 0;
    this.emit({ type: "run.started", run: randomUUID(), demo });
    if (last) {
      this.emit({
        type: "observation.gap",
        cause: "restart",
        from: last.at,
        to: isoTime(Date.now()),
      });
    }
    this.flush();
  }

  emit(body: EventBody): void {
    const now = Date.now();
    this.pending.push({ seq: ++this.seq, at: isoTime(now), ...body });
    this.batchTimer ??= setTimeout(() => this.flush(), BATCH_MS);
    if (body.type === "watch.added") this.sightings.forgetWatch(body.watch);
    if (body.type === "object.changed") {
      this.sightings.rollups.record(`watch-changes:${body.watch}`, 1, now);
    }
  }

  sighted(sighting: Sighting): void {
    this.sightings.note(sighting, Date.now());
  }

  /** The fold of every event emitted so far. */
  folded(): State {
    this.flush();
    return this.state;
  }

  /** The state now: the fold, with the time at which each thing was last seen. */
  current(): State {
    const state = this.folded();
    return freshen(state, isoTime(Date.now()), this.sightings.freshness(state, state.nodes.keys()));
  }

  read(query: EventQuery): RecordedEvent[] {
    this.flush();
    return this.journal.read(query);
  }

  subscribe(listener: BatchListener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Call it after the sources have stopped. The last heartbeat dates the end of the run. */
  close(): void {
    clearInterval(this.heartbeatTimer);
    this.heartbeat();
    this.flush();
    clearTimeout(this.batchTimer);
    this.journal.close();
  }

  private heartbeat(): void {
    const state = this.folded();
    this.sightings.prune(state, Date.now());
    this.emit({ type: "heartbeat", ...this.sightings.freshness(state, []) });
  }

  private flush(): void {
    clearTimeout(this.batchTimer);
    this.batchTimer = undefined;
    const events = this.pending;
    if (events.length === 0) return;
    this.pending = [];

    this.commit(events);
    const afterSeq = this.state.seq;
    this.state = reduce(this.state, events);
    for (const listener of this.listeners) listener(events, afterSeq);
  }

  /** A journal that fails must not take the live view with it, nor fail without a word. */
  private commit(events: readonly RecordedEvent[]): void {
    const at = events[0]?.at ?? this.state.at;
    try {
      this.journal.append(events);
    } catch (error) {
      if (this.outage) return;
      this.outage = { from: at, error: messageOf(error) };
      this.emit({ type: "recording.stopped", error: this.outage.error });
      return;
    }
    if (!this.outage) return;
    const { from, error: detail } = this.outage;
    this.outage = undefined;
    this.emit({ type: "observation.gap", cause: "unrecorded", from, to: at, detail });
    this.emit({ type: "recording.resumed" });
  }
}
