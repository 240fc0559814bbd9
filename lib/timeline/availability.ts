import { z } from "zod";
import { labelWords, ownerOf } from "../core/ownership";
import type { State as Known } from "../core/state";
import { observedReadings } from "../kinds/cluster/assess";
import { objectId } from "../kinds/object/object";
import { count, isoTime, time } from "../model/fields";
import { formatLabels, labelMap } from "../model/labels";
import { compareNames } from "../util/format";
import { lengthOf, overlap, without, type Interval } from "../util/interval";
import { search } from "../util/search";
import type { Turn } from "./turns";

const subjectKind = z.enum(["upstream", "cluster", "etcd"]);
const subject = { kind: subjectKind, subject: z.string(), name: z.string() };

/** The four times add up to the part of the range in which the subject existed. */
const availability = z.object({
  ...subject,
  upMs: count,
  degradedMs: count,
  downMs: count,
  unobservedMs: count,
  /** 1 − down ÷ observed, or null when nothing was observed. */
  availability: z.number().nullable(),
  /** Set when the report was asked for by a label. */
  labels: labelMap.optional(),
});
export type Availability = z.infer<typeof availability>;

/** As far as it lies in the range. `ongoing` is set when it had not ended by the end of that. */
const outage = z.object({
  ...subject,
  from: time,
  to: time,
  ms: count,
  cause: z.string(),
  ongoing: z.boolean(),
});
export type Outage = z.infer<typeof outage>;

/** One message to one receiver, of alerts that fire. `since` is when the first of them began to fail. */
const page = z.object({
  at: time,
  receiver: z.string(),
  kind: z.string(),
  label: z.string(),
  names: z.array(z.string()),
  count,
  since: time,
});
export type Page = z.infer<typeof page>;

/** A planned silence, as far as it was in force in the range. */
const maintenance = z.object({ what: z.string(), reason: z.string(), from: time, to: time });
export type MaintenanceWindow = z.infer<typeof maintenance>;

/** `GET /api/v1/report`. `from` and `to` are narrowed to what is kept. */
export const reportSchema = z.object({
  from: time,
  to: time,
  /** The time in which Watchglass itself observed nothing. */
  gapMs: count,
  /** Worst first. */
  subjects: z.array(availability),
  /** The longest, in order of time, and how many more there were. */
  outages: z.array(outage),
  moreOutages: count,
  pages: z.array(page),
  morePages: count,
  maintenance: z.array(maintenance),
  /** The selector that it was narrowed by. */
  labels: labelMap.optional(),
});
export type Report = z.infer<typeof reportSchema>;

const REPORTED: Partial<Record<string, z.infer<typeof subjectKind>>> = {
  nodes: "upstream",
  upstreams: "upstream",
  clusters: "cluster",
  etcds: "etcd",
};

const STATES = ["up", "degraded", "down", "unobserved"] as const;
type State = (typeof STATES)[number];
const [UP, DEGRADED, DOWN, UNOBSERVED] = [0, 1, 2, 3];
/** A row is counted by its state's place in that list, and by one this much later while on standby. */
const STANDBY = STATES.length;
/** The counter of a row that is not there. */
const ABSENT = 2 * STANDBY;

/**
 * Each time that one of a subject's rows moved from one counter to another. A month holds these by
 * the million, so they are lists of numbers and not objects.
 */
interface Steps {
  at: number[];
  from: number[];
  to: number[];
  /** For a step to being down. */
  causes: (Cause | undefined)[];
}
type Cause = Pick<Turn, "member" | "reason" | "words">;

/** Kubernetes takes up to a minute to call a dead node not Ready, so its pods fail first. */
const NODE_GRACE_MS = 2 * 60_000;

/** Adds up how long each upstream, cluster and etcd was up, from the turns that the timeline draws. */
export class Availabilities {
  private readonly subjects = new Map<
    string,
    { about: Pick<Availability, keyof typeof subject>; steps: Steps }
  >();
  private readonly rows = new Map<string, { steps: Steps; at: number; counter: number }>();
  /** When each object was failing, by its id. */
  private readonly failing = new Map<string, (Interval & { title: string })[]>();

  constructor(
    private readonly range: Interval,
    private readonly gaps: readonly Interval[],
  ) {}

  add(turn: Turn): void {
    const { member, reason, words } = turn;
    if (member.table === "objects") this.noteObject(turn);
    const kind = REPORTED[member.table];
    if (!kind) return;
    let row = this.rows.get(member.key);
    if (!row) {
      const { id, name } = kind === "upstream" ? (member.group ?? member) : member;
      const own = this.subjects.get(`${kind}:${id}`) ?? {
        about: { kind, subject: id, name },
        steps: { at: [], from: [], to: [], causes: [] },
      };
      this.subjects.set(`${kind}:${id}`, own);
      this.rows.set(member.key, (row = { steps: own.steps, at: -Infinity, counter: ABSENT }));
    }
    const to = counterOf(turn);
    if (to === row.counter) return;
    const { steps } = row;
    // A turn may be dated back, but not past the one before it.
    row.at = Math.max(turn.at, row.at);
    steps.at.push(row.at);
    steps.from.push(row.counter);
    steps.to.push(to);
    steps.causes.push(to === DOWN || to === STANDBY + DOWN ? { member, reason, words } : undefined);
    row.counter = to;
  }

  private noteObject({ member, at, reading, words }: Turn): void {
    const times = this.failing.get(member.id) ?? [];
    const last = times.at(-1);
    if (last?.to === Infinity) last.to = at;
    if (reading?.tone === "bad" && words) {
      times.push({ from: at, to: Infinity, title: words.title });
      this.failing.set(member.id, times);
    }
  }

  /** With the cluster node of the row's pod, if that was failing as the outage began. */
  private explain({ member, reason, words }: Cause, { from, to }: Interval): string {
    const lead = words?.title ?? member.name;
    const text = reason ? `${lead}: ${reason}` : lead;
    const start = { from, to: Math.min(to, from + NODE_GRACE_MS) };
    const host = (member.related?.objects ?? [])
      .flatMap(
        ({ source, key }) =>
          this.failing.get(objectId({ cluster: source, kind: "Node", key })) ?? [],
      )
      .find((time) => lengthOf(overlap(time, start)) > 0);
    return host ? `${text}; it is a pod, and its ${host.title}` : text;
  }

  private observedIn(held: Interval): number {
    const gaps = this.gaps.filter(({ from, to }) => from < held.to && to > held.from);
    if (gaps.length === 0) return lengthOf(held);
    return without([held], gaps).reduce((sum, part) => sum + lengthOf(part), 0);
  }

  /** One subject at a time, so that the caller can let other work run between them. */
  *finish(): Generator<{ availability: Availability; outages: Outage[] }> {
    for (const { about, steps } of this.subjects.values()) {
      const ms = { up: 0, degraded: 0, down: 0, unobserved: 0 };
      const outages: Outage[] = [];
      for (const during of spansOf(steps, this.range.to)) {
        const { state, cause } = during;
        const held = overlap(during, this.range);
        if (lengthOf(held) <= 0) continue;
        const observedMs = this.observedIn(held);
        ms[state] += observedMs;
        ms.unobserved += lengthOf(held) - observedMs;
        if (state !== "down" || observedMs === 0) continue;
        const [from, to] = [isoTime(held.from), isoTime(held.to)];
        outages.push({
          ...about,
          from,
          to,
          ms: observedMs,
          cause: cause ? this.explain(cause, during) : "",
          ongoing: during.to >= this.range.to,
        });
      }
      const observedMs = ms.up + ms.degraded + ms.down;
      if (observedMs + ms.unobserved === 0) continue;
      const times = {
        upMs: ms.up,
        degradedMs: ms.degraded,
        downMs: ms.down,
        unobservedMs: ms.unobserved,
      };
      yield {
        availability: {
          ...about,
          ...times,
          availability: observedMs > 0 ? 1 - ms.down / observedMs : null,
        },
        outages,
      };
    }
  }
}

/** A cluster that refuses our credentials, or that we cannot ask, may be well or ill. */
const UNTOLD = [observedReadings.unauthorized.label, observedReadings.misconfigured.label];

function counterOf({ reading, standby }: Turn): number {
  if (!reading) return ABSENT;
  const first = standby ? STANDBY : 0;
  const tone = UNTOLD.includes(reading.label) ? "unknown" : reading.tone;
  if (tone === "bad") return first + DOWN;
  if (tone === "warn") return first + DEGRADED;
  return first + (tone === "ok" || tone === "busy" ? UP : UNOBSERVED);
}

type Span = Interval & { state: State; cause: Cause | undefined };

/** A subject's states, in order. It has none while it has no rows. */
function spansOf({ at, from, to, causes }: Steps, end: number): Span[] {
  const order = at.map((_, step) => step).sort((a, b) => (at[a] ?? 0) - (at[b] ?? 0));
  const counts = new Int32Array(ABSENT + 1);
  const count = (by: number, counter = ABSENT) => (counts[counter] = (counts[counter] ?? 0) + by);
  const spans: Span[] = [];
  let open: Span | undefined;
  let cause: Cause | undefined;
  order.forEach((step, index) => {
    const moment = at[step] ?? 0;
    count(-1, from[step]);
    count(1, to[step]);
    cause = causes[step] ?? cause;
    // Of several turns at one moment, only the result counts.
    const next = order[index + 1];
    if (next !== undefined && at[next] === moment) return;
    const state = stateOf(counts, 0) ?? stateOf(counts, STANDBY);
    if (state === open?.state) return;
    if (open) open.to = moment;
    open = state && { from: moment, to: Math.max(moment, end), state, cause };
    if (open) spans.push(open);
  });
  return spans;
}

/** Down only when all are, and never up unless one was seen to be. */
function stateOf(counts: Int32Array, first: number): State | undefined {
  const has = (state: number) => counts[first + state] !== 0;
  if (has(UP) || has(DEGRADED)) return has(DEGRADED) || has(DOWN) ? "degraded" : "up";
  if (has(UNOBSERVED)) return "unobserved";
  return has(DOWN) ? "down" : undefined;
}

export function worstAvailabilityFirst(a: Availability, b: Availability): number {
  return (
    (a.availability ?? 1) - (b.availability ?? 1) ||
    b.degradedMs - a.degradedMs ||
    b.unobservedMs - a.unobservedMs ||
    compareNames(a.name, b.name)
  );
}

/** By name or label. A report has labels only if it was asked for by one, so the state's stand in. */
export function searchSubjects(subjects: Availability[], query: string, state: Known) {
  if (query === "") return subjects;
  const matches = search(query);
  return subjects.filter(({ kind, subject, name, labels }) => {
    const owner = ownerOf(state, { [kind === "etcd" ? "source" : kind]: subject });
    return matches(kind, subject, name, labels ? formatLabels(labels) : labelWords(owner));
  });
}

/** What went unseen for over a tenth of its time is not green, however well it was when seen. */
export function availabilityTone({ upMs, degradedMs, downMs, unobservedMs }: Availability) {
  if (downMs > 0) return "bad";
  if (degradedMs > 0) return "warn";
  return unobservedMs * 10 > upMs + unobservedMs ? "stale" : "ok";
}

/** Rounded down, so that an outage never reads as 100%. */
export function formatAvailability(share: number | null): string {
  return share === null ? "not observed" : `${Math.floor(share * 100_000 + 1e-9) / 1000}%`;
}
