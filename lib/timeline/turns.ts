import type { RecordedEvent } from "../core/events";
import { Fold, turnedAt, type RowId } from "../core/reduce";
import { kindOf, tableNames, type Readable, type State, type TableName } from "../core/state";
import { isSilent } from "../kinds/watch/assess";
import {
  compareTones,
  isFailing,
  objectsOf,
  sourcesOf,
  staleReading,
  type Assessment,
  type Fault,
  type ObjectRef,
  type Reading,
} from "../model/assessment";
import { eventEntry, faultEntry } from "./entries";
import type { TimelineEntry } from "./timeline";

/** A row, as the timeline knows it. */
export interface LaneMember {
  /** Unique among all tables. */
  key: string;
  table: TableName;
  id: string;
  name: string;
  /** The lane that it shares with others, such as a node's upstream. */
  group?: { id: string; name: string };
  /** What it depends on. It is noted only of a row in trouble. */
  related?: { sources: readonly string[]; objects: readonly ObjectRef[] };
}

/** A row's state from a moment on. Without a `reading`, it has left its lane. */
export interface Turn {
  member: LaneMember;
  at: number;
  reading?: Reading;
  reason?: string;
  /** How the fault behind the reading puts it, which a label cannot do in a sentence. */
  words?: Pick<Fault, "title" | "several">;
  /** It has left its lane, and is still there: it only has a lane while it is in trouble. */
  isMended?: boolean;
  standby?: Assessment["standby"];
  /** The labels of other trouble that goes on beneath this reading, or may. */
  beneath?: readonly string[];
}

export function laneMember(
  table: TableName,
  id: string,
  name: string,
  group?: LaneMember["group"],
): LaneMember {
  return { key: `${table}:${id}`, table, id, name, group };
}

interface Listeners {
  onTurn(turn: Turn): void;
  /** Hears of the faults that no event tells of, as they come and go. */
  onFault?(fault: Fault, assessment: Assessment, member: LaneMember, isOver: boolean): void;
}

/** Folds events with the reducer, and tells of each turn in what a row's kind makes of it. */
export class RowFollower {
  private fold: Fold;
  /** What was last told of each row. One that no event has touched is as it was in `start`. */
  private readonly told = new Map<string, { turn?: Turn; faults: readonly Fault[] }>();

  constructor(
    private readonly start: State,
    private readonly listeners: Listeners,
  ) {
    this.fold = new Fold(start);
  }

  /** Tells of the state that each row is in, as its first turn. */
  announce(): void {
    for (const [table, id] of everyRow(this.start)) {
      const { turn } = this.atStart(table, id);
      if (turn) this.listeners.onTurn(turn);
    }
  }

  get upstreams(): Readable["upstreams"] {
    return this.fold.draft.upstreams;
  }

  /** An older release did not record which verdict of Karmada's a new one replaced. */
  complete(event: RecordedEvent): RecordedEvent {
    if (event.type !== "cluster.karmada" || event.readyWas !== undefined) return event;
    const readyWas = this.fold.draft.clusters.get(event.cluster)?.karmada?.ready?.status;
    return readyWas === event.ready?.status ? event : { ...event, readyWas };
  }

  /** Takes up the state after a stretch that was not recorded, which no fold can cross. */
  restate(state: State): void {
    const before = everyRow(this.fold.state());
    this.fold = new Fold(state);
    for (const [table, id] of [...before, ...everyRow(state)]) this.look(table, id);
  }

  follow(event: RecordedEvent): void {
    if (event.seq <= this.fold.draft.seq) return;
    if (event.type === "watch.status") this.noteSilence(event.watch, event.confirmedAt, event.at);
    for (const [table, id] of this.fold.apply(event)) this.look(table, id);
  }

  /** A watch that had gone silent was not live for all the time that it said so. */
  private noteSilence(id: string, confirmedAt: string | null, at: string): void {
    const watch = this.fold.draft.watches.get(id);
    if (!watch || !confirmedAt || !isSilent({ ...watch, confirmedAt }, at)) return;
    const member = laneMember("watches", id, id);
    this.turn({ member, at: Date.parse(confirmedAt), reading: staleReading });
  }

  private look(table: TableName, id: string): void {
    const { draft } = this.fold;
    const told = this.toldOf(table, id);
    const { turn: last, faults } = told;
    const seen = see(table, id, draft);
    const hasLane = seen && seen.assessment.lane !== false;
    told.faults = hasLane ? worthKeeping(table, seen.assessment.faults) : [];
    if (!hasLane && last?.reading) {
      this.turn({ member: last.member, at: Date.parse(draft.at), isMended: seen && true });
    }
    if (!seen) return;
    const { member, assessment } = seen;
    const { label, tone } = assessment.reading;
    const isSame = label === last?.reading?.label && tone === last.reading.tone;
    if (hasLane && !(isSame && assessment.standby === last.standby)) {
      this.turn(turnTo(member, assessment, turnedAt(assessment, draft.at)));
    }
    const tell = (fault: Fault, isOver: boolean) =>
      this.listeners.onFault?.(fault, assessment, member, isOver);
    for (const fault of untold(told.faults, faults)) tell(fault, false);
    // What nobody can see any more has not been seen to end.
    if (tone === "stale" || (hasLane && tone === "unknown")) return;
    for (const fault of untold(faults, told.faults)) {
      const isHidden = compareTones(tone, fault.reading.tone) < 0 && tone !== last?.reading?.tone;
      if (!isHidden && !assessment.unended?.includes(fault.reading.label)) tell(fault, true);
    }
  }

  private turn(turn: Turn): void {
    const told = this.toldOf(turn.member.table, turn.member.id);
    told.turn = { ...turn, at: Math.max(turn.at, told.turn?.at ?? -Infinity) };
    this.listeners.onTurn(told.turn);
  }

  private toldOf(table: TableName, id: string) {
    const key = `${table}:${id}`;
    let told = this.told.get(key);
    if (!told) this.told.set(key, (told = this.atStart(table, id)));
    return told;
  }

  private atStart(table: TableName, id: string): { turn?: Turn; faults: readonly Fault[] } {
    const seen = see(table, id, this.start);
    if (!seen || seen.assessment.lane === false) return { faults: [] };
    const { member, assessment, row } = seen;
    const at = kindOf(table).strip(row).at(-1)?.at ?? assessment.since;
    return { turn: turnTo(member, assessment, at), faults: worthKeeping(table, assessment.faults) };
  }
}

function see(table: TableName, id: string, state: Readable) {
  const row = state[table].get(id);
  if (!row) return undefined;
  const assessment = kindOf(table).assess(row, state);
  const group = assessment.lane === false ? undefined : assessment.lane;
  const member = laneMember(table, id, assessment.name, group);
  if (isFailing(assessment.reading.tone)) {
    member.related = { sources: sourcesOf(assessment), objects: objectsOf(assessment) };
  }
  return { row, assessment, member };
}

function turnTo(
  member: LaneMember,
  { reading, reason, faults, unended = [], standby }: Assessment,
  at: string,
): Turn {
  // Nodes turn by the hundred thousand, and an account has words of its own for them.
  const isWorded = member.table !== "nodes" && isFailing(reading.tone);
  const fault = isWorded ? faults.find((each) => each.reading.label === reading.label) : undefined;
  const words = fault && { title: fault.title, several: fault.several };
  const labels = isWorded ? [...faults.map((each) => each.reading.label), ...unended] : [];
  const others = labels.filter((label) => label !== reading.label);
  const beneath = others.length > 0 ? others : undefined;
  return { member, at: Date.parse(at), reading, reason, words, standby, beneath };
}

/** Events tell of every fault of a node, and at a start each of 50,000 has one. */
function worthKeeping(table: TableName, faults: readonly Fault[]): readonly Fault[] {
  return table === "nodes" ? [] : faults;
}

/** The failures among `faults` that are not among `others`, and that no event tells of. */
function untold(faults: readonly Fault[], others: readonly Fault[]): Fault[] {
  return faults.filter(
    ({ kind, subject, reading, described }) =>
      !described &&
      isFailing(reading.tone) &&
      !others.some((other) => other.kind === kind && other.subject === subject),
  );
}

function everyRow(state: State): RowId[] {
  return tableNames.flatMap((table) => [...state[table].keys()].map((id): RowId => [table, id]));
}

/** Hears all that the timeline takes from events, in order. */
export interface TimelineListener {
  /** A turn may be dated back, from the moment `toldAt` of the event that told of it. */
  onTurn(turn: Turn, toldAt: number): void;
  onEntry(entry: TimelineEntry): void;
  onEvent(event: RecordedEvent): void;
}

/** Folds events onto a state, and tells of them. `checkpointAt` gives the one before a moment. */
export function eventFollower(
  start: State,
  listener: TimelineListener,
  checkpointAt: (at: number) => State | undefined,
): (event: RecordedEvent) => void {
  let toldAt = Date.parse(start.at);
  let id = "";
  let told = 0;
  const follower = new RowFollower(start, {
    onTurn: (turn) => listener.onTurn(turn, toldAt),
    onFault: (...news) =>
      listener.onEntry({ ...faultEntry(...news), id: `${id}.${++told}`, at: toldAt }),
  });
  return (event) => {
    toldAt = Date.parse(event.at);
    [id, told] = [String(event.seq), 0];
    // An upstream is named as it was before the event, which may remove it.
    const entry = eventEntry(follower.complete(event), follower.upstreams);
    if (entry) listener.onEntry(entry);
    listener.onEvent(event);

    const restated = event.type === "recording.resumed" && checkpointAt(toldAt);
    if (restated && restated.seq >= event.seq) follower.restate(restated);
    else follower.follow(event);
  };
}
