import type { RecordedEvent } from "../core/events";
import type { State } from "../core/state";
import { describeCounts, resyncCauses } from "../kinds/watch/watch";
import { compareTones, sourceOfWatch, type Reading } from "../model/assessment";
import type { Step } from "./timeline";
import type { LaneMember, Turn } from "./turns";

/** Trouble that comes back within this time is the same trouble. */
const RELAPSE_MS = 60_000;
/** What is only found in this time after a start, and then passes, is the start's own noise. */
const START_UP_MS = 30_000;
/** A doubt that is over as soon as this is a blip. */
const BLIP_MS = 5000;

/** One way in which a row was in trouble, from the first time that it was. */
export interface Stage extends Pick<Turn, "reason" | "words"> {
  at: number;
  reading: Reading;
  /** How many times it began. */
  times: number;
}

/** A time in which one row was failing or in doubt. */
export interface Episode {
  member: LaneMember;
  from: number;
  /** When it was seen well again, or removed. */
  to?: number;
  removed?: boolean;
  /** In order. There are no more than the row has readings, however much it flaps. */
  stages: Stage[];
  worst: Stage;
  /** How many times it began, and how long those that have ended lasted together. */
  times: number;
  troubledMs: number;
}

/** Something that happened at one moment. One that is not `trouble` only joins an account. */
export interface Occurrence extends Step {
  kind: "resync" | "finding" | "drain" | "reload";
  /** A few words for a title. */
  title: string;
  trouble: boolean;
  /** The cluster or source that it is about. Without one, it bears on all. */
  source?: string;
  /** The upstream that it is about, where it is about no more. */
  upstream?: string;
}

interface Tally extends Episode {
  lastFrom: number;
  /** The stages that have not been seen to end. */
  open: Stage[];
  /** It was found at a start, before the row had been seen well. */
  foundAtStart: boolean;
}

/** Collects episodes of trouble, and the occurrences that may coincide with them. */
export class Troubles {
  readonly occurrences: Occurrence[] = [];
  private readonly tallies: Tally[] = [];
  private readonly rows = new Map<string, { latest?: Tally; seenWell: boolean }>();

  /** Nothing that happened by this moment is known of. */
  readonly from: number;
  private startedAt: number;

  constructor(start: Pick<State, "at" | "run">) {
    this.from = Date.parse(start.at);
    this.startedAt = Date.parse(start.run.startedAt);
  }

  addTurn({ member, at, reading, reason, words, isMended, beneath }: Turn): void {
    // A finding is raised anew at each start, so it is told as an occurrence.
    if (member.table === "findings") return;
    let known = this.rows.get(member.key);
    if (!known) this.rows.set(member.key, (known = { latest: undefined, seenWell: false }));
    const tally = known.latest;
    if (member.table === "clusters" && reading?.tone === "busy") {
      const text = `Cluster ${member.name} began draining`;
      this.occurrences.push({
        kind: "drain",
        at,
        mark: "busy",
        text,
        title: text,
        trouble: false,
        source: member.id,
      });
    }

    // Stale, unknown and syncing end nothing: nobody has seen the row well.
    if (!reading || reading.tone === "ok" || reading.tone === "off") {
      if (reading?.tone === "ok") known.seenWell = true;
      if (!tally || tally.to !== undefined) return;
      tally.troubledMs += at - tally.lastFrom;
      tally.to = at;
      tally.open = [];
      tally.removed = reading?.tone !== "ok" && !isMended;
    } else if (reading.tone === "bad" || reading.tone === "warn") {
      const foundAtStart = !known.seenWell && this.isStartUp(at);
      const stage = { at, reading, reason, words, times: 1 };
      if (tally && !isOver(tally, at)) {
        enter(tally, stage, beneath);
        return;
      }
      known.latest = {
        member,
        stages: [stage],
        worst: stage,
        open: [stage],
        from: at,
        to: undefined,
        removed: undefined,
        lastFrom: at,
        troubledMs: 0,
        times: 1,
        foundAtStart,
      };
      this.tallies.push(known.latest);
    }
  }

  addEvent(event: RecordedEvent): void {
    const at = Date.parse(event.at);
    if (event.type === "run.started") {
      this.startedAt = at;
      for (const known of this.rows.values()) known.seenWell = false;
    }
    const occurrence = occurrenceOf(event);
    if (!occurrence) return;
    // Every start raises the standing findings again.
    const isStanding = occurrence.kind === "finding" && this.isStartUp(at);
    this.occurrences.push({ ...occurrence, at, trouble: occurrence.trouble && !isStanding });
  }

  /** Without blips, and without the noise of a start. */
  episodes(): Episode[] {
    return this.tallies.filter((tally) => !isNoise(tally));
  }

  private isStartUp(at: number): boolean {
    return at >= this.startedAt && at - this.startedAt < START_UP_MS;
  }
}

/** Whether `addEvent` makes anything of an event. */
export function isNotable(event: RecordedEvent): boolean {
  return event.type === "run.started" || occurrenceOf(event) !== undefined;
}

function enter(tally: Tally, next: Stage, beneath: readonly string[] = []): void {
  if (tally.to !== undefined) {
    tally.to = undefined;
    tally.lastFrom = next.at;
    tally.times += 1;
  }
  const known = tally.stages.find((stage) => isSameStage(stage, next));
  if (!known) tally.stages.push(next);
  else if (!tally.open.includes(known)) known.times += 1;
  // Worse trouble can hide a stage, so it ends none.
  const goOn = tally.open.filter(
    ({ reading }) =>
      beneath.includes(reading.label) || compareTones(next.reading.tone, reading.tone) < 0,
  );
  tally.open = [...new Set([...goOn, known ?? next])];
  if (compareTones(next.reading.tone, tally.worst.reading.tone) < 0) tally.worst = next;
}

/** Without words of their own, as a node's are, only their tones tell stages apart. */
export function isSameStage(a: Stage, b: Stage): boolean {
  return a.reading.tone === b.reading.tone && a.words?.several === b.words?.several;
}

function isOver(tally: Tally, at: number): boolean {
  if (tally.to === undefined) return false;
  return at - tally.to > RELAPSE_MS || (tally.foundAtStart && isNoise(tally));
}

function isNoise({ from, to, worst, troubledMs, foundAtStart }: Tally): boolean {
  if (to === undefined) return false;
  return foundAtStart
    ? to - from < START_UP_MS
    : worst.reading.tone === "warn" && troubledMs < BLIP_MS;
}

function occurrenceOf(event: RecordedEvent): Omit<Occurrence, "at"> | undefined {
  switch (event.type) {
    case "watch.resynced": {
      const { watch, cause, added, modified, deleted } = event;
      const missedSome = cause !== "restart" && added + modified + deleted > 0;
      return {
        kind: "resync",
        mark: "resync",
        title: `Watch ${watch} resynced`,
        text: `Watch ${watch} resynced: ${resyncCauses[cause].toLowerCase()}, ${describeCounts(event)}`,
        source: sourceOfWatch(watch),
        trouble: missedSome || cause === "rewound" || cause === "drift",
      };
    }
    case "finding.raised": {
      if (event.again) return undefined;
      const text = `A finding${event.object ? ` on ${event.object}` : ""}: ${event.message}`;
      return {
        kind: "finding",
        mark: "warn",
        title: "A finding",
        text,
        trouble: true,
        source: event.source && sourceOfWatch(event.source),
        upstream: event.object,
      };
    }
    case "config.reloaded":
    case "config.rejected": {
      const trouble = event.type === "config.rejected";
      const text = `Watchglass's config was ${trouble ? "rejected" : "reloaded"}`;
      return { kind: "reload", mark: trouble ? "warn" : "modified", title: text, text, trouble };
    }
    default:
      return undefined;
  }
}
