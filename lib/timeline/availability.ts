import { z } from "zod";
import { observedReadings } from "../kinds/cluster/assess";
import { objectId } from "../kinds/object/object";
import type { ObjectRef } from "../model/assessment";
import { count, isoTime, time } from "../model/fields";
import { compareNames } from "../util/format";
import { lengthOf, overlap, without, type Interval } from "../util/interval";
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
});
export type Report = z.infer<typeof reportSchema>;

const REPORTED: Partial<Record<string, z.infer<typeof subjectKind>>> = {
  nodes: "upstream",
  upstreams: "upstream",
  clusters: "cluster",
  etcds: "etcd",
};

type State = "up" | "degraded" | "down" | "unobserved";

/** One row of a subject turns from one state to another. A state of a row on standby is counted apart. */
interface Step {
  at: number;
  from: Counter | undefined;
  to: Counter | undefined;
  cause: Cause | undefined;
}
/** The failure of a row, and what the row depends on. */
interface Cause {
  text: string;
  objects: readonly ObjectRef[];
}
type Counter = State | `standby ${State}`;

/** Kubernetes takes up to a minute to call a dead node not Ready, so its pods fail first. */
const NODE_GRACE_MS = 2 * 60_000;

/** Adds up how long each upstream, cluster and etcd was up, from the turns that the timeline draws. */
export class Availabilities {
  private readonly subjects = new Map<
    string,
    { about: Pick<Availability, keyof typeof subject>; steps: Step[] }
  >();
  private readonly rows = new Map<string, { steps: Step[]; last?: Step }>();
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
        steps: [],
      };
      this.subjects.set(`${kind}:${id}`, own);
      this.rows.set(member.key, (row = { steps: own.steps }));
    }
    const to = counterOf(turn);
    if (to === row.last?.to) return;
    const lead = words?.title ?? member.name;
    const cause = to?.endsWith("down")
      ? { text: reason ? `${lead}: ${reason}` : lead, objects: member.related?.objects ?? [] }
      : undefined;
    // A turn may be dated back, but not past the one before it.
    row.last = { at: Math.max(turn.at, row.last?.at ?? -Infinity), from: row.last?.to, to, cause };
    row.steps.push(row.last);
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
  private explain({ text, objects }: Cause, { from, to }: Interval): string {
    const start = { from, to: Math.min(to, from + NODE_GRACE_MS) };
    const host = objects
      .flatMap(
        ({ source, key }) =>
          this.failing.get(objectId({ cluster: source, kind: "Node", key })) ?? [],
      )
      .find((time) => lengthOf(overlap(time, start)) > 0);
    return host ? `${text}; it is a pod, and its ${host.title}` : text;
  }

  /** One subject at a time, so that the caller can let other work run between them. */
  *finish(): Generator<{ availability: Availability; outages: Outage[] }> {
    for (const { about, steps } of this.subjects.values()) {
      const ms = { up: 0, degraded: 0, down: 0, unobserved: 0 };
      const outages: Outage[] = [];
      for (const { state, cause, ...during } of spansOf(steps, this.range.to)) {
        const held = overlap(during, this.range);
        if (lengthOf(held) <= 0) continue;
        const observed = without([held], this.gaps);
        const observedMs = observed.reduce((sum, part) => sum + lengthOf(part), 0);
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

function counterOf({ reading, standby }: Turn): Counter | undefined {
  if (!reading) return undefined;
  // A cluster that refuses our credentials, or that we cannot ask, may be well or ill.
  const { unauthorized, misconfigured } = observedReadings;
  const tone = [unauthorized.label, misconfigured.label].includes(reading.label)
    ? "unknown"
    : reading.tone;
  const state =
    tone === "bad"
      ? "down"
      : tone === "warn"
        ? "degraded"
        : tone === "ok" || tone === "busy"
          ? "up"
          : "unobserved";
  return standby ? `standby ${state}` : state;
}

/** A subject's states, in order. It has none while it has no rows. */
function* spansOf(
  steps: Step[],
  end: number,
): Generator<Interval & { state: State; cause?: Cause }> {
  const counts = new Map<Counter | undefined, number>();
  let open: { from: number; state: State; cause?: Cause } | undefined;
  let lastCause: Cause | undefined;
  steps.sort((a, b) => a.at - b.at);
  for (const [index, { at, from, to, cause }] of steps.entries()) {
    counts.set(from, (counts.get(from) ?? 0) - 1).set(to, (counts.get(to) ?? 0) + 1);
    lastCause = cause ?? lastCause;
    // Of several turns at one moment, only the result counts.
    if (steps[index + 1]?.at === at) continue;
    const state =
      stateOf((each) => counts.get(each) ?? 0) ??
      stateOf((each) => counts.get(`standby ${each}`) ?? 0);
    if (state === open?.state) continue;
    if (open) yield { ...open, to: at };
    open = state && { from: at, state, cause: lastCause };
  }
  if (open) yield { ...open, to: Math.max(open.from, end) };
}

/** Down only when all are, and never up unless one was seen to be. */
function stateOf(count: (state: State) => number): State | undefined {
  if (count("up") + count("degraded") > 0)
    return count("degraded") + count("down") > 0 ? "degraded" : "up";
  if (count("unobserved") > 0) return "unobserved";
  return count("down") > 0 ? "down" : undefined;
}

export function worstAvailabilityFirst(a: Availability, b: Availability): number {
  return (
    (a.availability ?? 1) - (b.availability ?? 1) ||
    b.degradedMs - a.degradedMs ||
    b.unobservedMs - a.unobservedMs ||
    compareNames(a.name, b.name)
  );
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
