import type { EventBody } from "@/lib/core/events";
import { duringGap, reduce } from "@/lib/core/reduce";
import { fromSnapshot, type State } from "@/lib/core/state";
import type { Gap } from "@/lib/kinds/run/run";
import { isoTime } from "@/lib/model/fields";
import type { Past } from "../recorder/guarded-journal";
import { Recorder, type Run } from "../recorder/recorder";
import type { Sighting } from "../recorder/reporter";
import type { Journal, StoredObject } from "../store/journal";
import { finish } from "../util/steps";
import { commitOf, listBaselines, markOf, type Entry, type Start } from "./entry";
import type { LogWriter } from "./log-writer";

/** The leader appends at least this often, which renews its lease and passes on its sightings. */
const PULSE_MS = 200;
/** A replica that has not been level with a living leader for so long is stale. */
const STALE_MS = 2000;
/** What a request to any replica may have to tell the browsers of all. */
const NOTICES = ["notes.changed", "incidents.changed"];

type Mode =
  | { is: "following" }
  | { is: "leading"; writer: LogWriter; sending?: Promise<void>; sentAt: number }
  | { is: "alone" };

/** The log does not go on from what this replica holds. */
export class Diverged extends Error {}

/**
 * A replica's recorder. The leader's batches are shown only once they are in the shared log, and a
 * follower's come from there. Both then keep them in a journal of their own, to answer queries.
 */
export class ReplicaRecorder extends Recorder {
  /** Takes a follower's notices to the leader. */
  forward: ((notice: EventBody) => void) | undefined;
  private mode: Mode = { is: "following" };
  /** The last moment at which the committed state was known to be all there is, by both clocks. */
  private level = { monotonic: -Infinity, wall: 0, upTo: 0 };
  private wasStale = true;
  private unsent: Required<Pick<Entry, "rollups" | "coarse">> = { rollups: [], coarse: [] };
  private readonly pulse = setInterval(() => this.beat(), PULSE_MS / 2);

  /** How long ago the committed state was level. A machine's sleep stops one of the clocks. */
  behindMs(): number {
    const { monotonic, wall } = this.level;
    return Math.max(performance.now() - monotonic, Date.now() - wall);
  }

  override staleGap(): Gap | undefined {
    if (this.mode.is === "alone" || this.behindMs() < STALE_MS) return undefined;
    const [from, to] = [isoTime(this.committedUpTo()), isoTime(this.clock.now() + 1)];
    const whom = this.mode.is === "leading" ? "PostgreSQL" : "a leader";
    return { cause: "unrecorded", from, to, detail: `this replica has not heard from ${whom}` };
  }

  override current(nodeKeys?: Iterable<string>): State {
    const [state, gap] = [super.current(nodeKeys), this.staleGap()];
    return gap ? duringGap({ ...state, at: gap.to, gaps: [...state.gaps, gap] }, gap) : state;
  }

  override committedUpTo(): number {
    const isOwn = this.mode.is === "alone" || (this.mode.is === "leading" && !this.wasStale);
    return isOwn ? super.committedUpTo() : Math.max(this.level.upTo, Date.parse(this.state.at));
  }

  override emit(body: EventBody, baseline?: readonly StoredObject[]): void {
    if (this.mode.is !== "following") super.emit(body, baseline);
    else if (NOTICES.includes(body.type)) this.forward?.(body);
  }

  override sighted(sighting: Sighting): void {
    if (this.mode.is !== "following") super.sighted(sighting);
  }

  /** False after a crash in the middle of writing a large list. */
  hasAllObjects(): boolean {
    const { watches, seq } = this.state;
    return [...watches.keys()].every((id) => this.journal.read((open) => open.objects(id, seq)));
  }

  /** Notes that, so many ms ago, nothing up to a moment was missing here. */
  wasLevel(agoMs: number, upTo: number): void {
    this.level = { monotonic: performance.now() - agoMs, wall: Date.now() - agoMs, upTo };
  }

  /** Drops whatever never reached the log. */
  follow(): void {
    this.mode = { is: "following" };
    this.unsent = { rollups: [], coarse: [] };
    this.moveTo(this.state);
  }

  /** Goes back to what the journal holds, after `prepare` has had its files to itself. */
  reopen(prepare?: () => void): void {
    this.follow();
    this.level.monotonic = -Infinity;
    this.moveTo(this.journal.reopen(prepare).state);
    this.sightings.clear();
    this.interrupt();
  }

  /** Begins an empty journal at a checkpoint of the log. */
  startFrom(start: Start): void {
    const checkpoint = fromSnapshot(start.state);
    this.journal.commit({ ...commitOf([start]), checkpoint }, checkpoint);
    this.clock.notBefore(Date.parse(checkpoint.at));
    this.moveTo(checkpoint);
  }

  /** Takes the next entries of the log. Folding many at once is far cheaper than one by one. */
  apply(entries: readonly Entry[]): void {
    let first = 0;
    entries.forEach((entry, index) => {
      if (!entry.state && index < entries.length - 1) return;
      this.applyTogether(entries.slice(first, index + 1));
      first = index + 1;
    });
  }

  lead(writer: LogWriter, run: Run, past: Pick<Past, "aliveAt">, unrecorded?: string): void {
    this.mode = { is: "leading", writer, sentAt: -Infinity };
    const why = unrecorded
      ? ({ cause: "unrecorded", detail: unrecorded } as const)
      : ({ cause: "restart", detail: "no replica was leading" } as const);
    this.begin(run, past, why);
  }

  /** Goes on without the log. A leader's run continues, and a follower begins one of its own. */
  goAlone(error: string, run: Run): void {
    const wasLeading = this.mode.is === "leading";
    const aliveAt = this.state.seq > 0 ? this.committedUpTo() : undefined;
    this.mode = { is: "alone" };
    this.journal.stop(error, aliveAt ?? this.clock.now());
    if (wasLeading) this.emit({ type: "recording.stopped", error });
    else this.begin(run, { aliveAt }, { cause: "unrecorded", detail: error });
    this.flush();
  }

  override flush(): void {
    const { mode } = this;
    if (mode.is === "alone") {
      super.flush();
      return;
    }
    this.cancelFlush();
    if (mode.is === "following" || mode.sending) return;
    if (this.pending.length === 0 && performance.now() - mode.sentAt < PULSE_MS) return;
    mode.sentAt = performance.now();
    mode.sending = this.send(mode).then((isKept) => {
      // A writer that has lost the lease is never used again.
      if (!isKept) return;
      mode.sending = undefined;
      if (this.pending.length > 0) this.flushSoon();
    });
  }

  /** A leader's last words. Resolves once they are in the log, or its writer has given up. */
  async finishRun(): Promise<void> {
    const { mode } = this;
    if (mode.is !== "leading") return;
    await mode.sending;
    this.heartbeat({ last: true });
    await mode.sending;
    this.flush();
    await mode.sending;
  }

  override heartbeat(options?: { last?: boolean }): void {
    if (this.mode.is === "following") this.sightings.prune(this.state, this.clock.now());
    else super.heartbeat(options);
  }

  override close(): void {
    clearInterval(this.pulse);
    this.follow();
    super.close();
  }

  protected override tend(): void {
    // A journal that has stopped is made afresh from the log, and is never resumed from memory.
    this.journal.tend();
    if (this.mode.is !== "following") this.noteTime();
  }

  protected override saveRollups(now: number, partial: boolean): void {
    const sink: Pick<Journal, "addRollups" | "addCoarseRollups"> = {
      addRollups: (block) => void this.unsent.rollups.push(block),
      addCoarseRollups: (block) => (this.unsent.coarse.push(block), noSteps()),
    };
    const steps = this.sightings.rollups.save(sink, now, { partial });
    if (partial) finish(steps);
    else this.journal.writeSoon(() => steps);
  }

  private beat(): void {
    const isStale = this.staleGap() !== undefined;
    if (isStale && !this.wasStale) this.interrupt();
    this.wasStale = isStale;
    if (this.mode.is === "leading") this.flush();
  }

  /** Events stay pending while they are on their way, so sources see them and clients do not. */
  private async send(mode: Mode & { is: "leading" }): Promise<boolean> {
    const [state, events] = [this.withPending(), [...this.pending]];
    const baselines = new Map(this.baselines);
    const { rollups, coarse } = this.unsent;
    this.unsent = { rollups: [], coarse: [] };
    const [sightings, aliveAt] = [this.sightings.cut(), this.clock.now()];
    const entry = { after: this.state.seq, events, rollups, coarse };
    const isEmpty = events.length + rollups.length + coarse.length === 0;

    const isKept = await mode.writer.append({
      last: markOf(state),
      aliveAt,
      kept: isEmpty ? undefined : { ...entry, baselines: listBaselines(baselines) },
      brief: sightings.length > 0 ? { sightings } : undefined,
    });
    if (!isKept || this.mode !== mode) return false;
    this.wasLevel(performance.now() - mode.sentAt, aliveAt);
    this.keepRollups(entry);
    this.sightings.publish();
    if (events.length === 0) return true;
    this.sightings.countChanges(events);
    this.journal.commit({ events, baselines }, state);
    this.publish(events, state);
    return true;
  }

  private applyTogether(entries: readonly Entry[]): void {
    const { sightings } = this;
    let { seq } = this.state;
    for (const { after = seq, events = [] } of entries) {
      if (after !== seq) throw new Diverged(`the log goes on from event ${after}, and not ${seq}`);
      seq = events.at(-1)?.seq ?? seq;
    }
    for (const entry of entries) {
      for (const event of entry.events ?? []) {
        if (event.type === "watch.added") sightings.forgetWatch(event.watch);
      }
      sightings.countChanges(entry.events ?? []);
      for (const { sighting, at } of entry.sightings ?? []) sightings.note(sighting, at);
      this.keepRollups(entry);
    }
    sightings.cut();
    sightings.publish();

    const commit = commitOf(entries);
    if (commit.events.length === 0) return;
    const given = entries.at(-1)?.state;
    const state = given ? fromSnapshot(given) : reduce(this.state, commit.events);
    this.journal.commit({ ...commit, checkpoint: given && state }, state);
    this.clock.notBefore(Date.parse(state.at));
    this.publish(commit.events, state);
  }

  private keepRollups({ rollups = [], coarse = [] }: Entry): void {
    if (rollups.length > 0) this.journal.write((journal) => journal.load({ rollups }));
    for (const block of rollups) this.sightings.rollups.wasSaved(block.to, "fine");
    for (const block of coarse) {
      this.journal.writeSoon((journal) => journal.addCoarseRollups(block));
      this.sightings.rollups.wasSaved(block.to, "coarse");
    }
  }
}

function* noSteps(): Generator<void, void, void> {
  // There is nothing to pause between.
}
