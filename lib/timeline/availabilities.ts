import { observedReadings } from "../kinds/cluster/assess";
import { objectId } from "../kinds/object/object";
import { isoTime } from "../model/fields";
import { lengthOf, overlap, without, type Interval } from "../util/interval";
import type { Availability, Outage } from "./availability";
import type { LaneMember, Turn } from "./turns";

const REPORTED: Partial<Record<string, Availability["kind"]>> = {
  nodes: "upstream",
  upstreams: "upstream",
  clusters: "cluster",
  etcds: "etcd",
};

const [UP, DEGRADED, DOWN, UNOBSERVED] = [0, 1, 2, 3] as const;
type State = typeof UP | typeof DEGRADED | typeof DOWN | typeof UNOBSERVED;
/** A row is counted by its state, and by a counter this much later while on standby. */
const STANDBY = 4;
/** The counter of a row that is not there. */
const ABSENT = 2 * STANDBY;

/** A row's move from one counter to another. One to being down has a cause. */
interface Move {
  from: number;
  to: number;
  cause: Cause | undefined;
}
type About = Pick<Availability, "kind" | "subject" | "name">;
type Cause = Pick<Turn, "member" | "reason" | "words">;

const COUNTERS = ABSENT + 1;
const PLAIN_MOVES = Array.from({ length: COUNTERS ** 2 }, (_, n): Move => {
  return { from: Math.floor(n / COUNTERS), to: n % COUNTERS, cause: undefined };
});

/** The moves of a subject's rows. A month holds them by the million, so like ones are one object. */
interface Steps {
  at: number[];
  moves: Move[];
}

interface Row {
  steps: Steps;
  at: number;
  counter: number;
  /** Its last move to being down. The next is likely to be the same. */
  fall: Move | undefined;
}

/** Kubernetes takes up to a minute to call a dead node not Ready, so its pods fail first. */
const NODE_GRACE_MS = 2 * 60_000;

/** Adds up how long each upstream, cluster and etcd was up, from the turns that the timeline draws. */
export class Availabilities {
  private readonly subjects = new Map<string, { about: About; steps: Steps }>();
  private readonly rows = new Map<string, Row>();
  /** Summaries share their members, and an object is much quicker to look up than its key. */
  private readonly rowsByMember = new WeakMap<LaneMember, Row>();
  /** When each object was failing, by its id. */
  private readonly failing = new Map<string, (Interval & { title: string })[]>();

  /** The parts of the range that were observed, each with how much was before it. */
  private readonly observed: (Interval & { before: number })[] = [];
  readonly observedMs: number = 0;

  constructor(
    private readonly range: Interval,
    gaps: readonly Interval[],
  ) {
    for (const { from, to } of without([range], gaps)) {
      this.observed.push({ from, to, before: this.observedMs });
      this.observedMs += to - from;
    }
  }

  add(turn: Turn): void {
    const { member } = turn;
    if (member.table === "objects") this.noteObject(turn);
    const row = this.rowsByMember.get(member) ?? this.rowOf(member);
    if (!row) return;
    const to = counterOf(turn);
    if (to === row.counter) return;
    // A turn may be dated back, but not past the one before it.
    row.at = Math.max(turn.at, row.at);
    row.steps.at.push(row.at);
    row.steps.moves.push(moveOf(row, to, turn));
    row.counter = to;
  }

  private rowOf(member: LaneMember): Row | undefined {
    const kind = REPORTED[member.table];
    if (!kind) return undefined;
    let row = this.rows.get(member.key);
    if (!row) {
      const { id, name } = kind === "upstream" ? (member.group ?? member) : member;
      const own = this.subjects.get(`${kind}:${id}`) ?? {
        about: { kind, subject: id, name },
        steps: { at: [], moves: [] },
      };
      this.subjects.set(`${kind}:${id}`, own);
      row = { steps: own.steps, at: -Infinity, counter: ABSENT, fall: undefined };
      this.rows.set(member.key, row);
    }
    this.rowsByMember.set(member, row);
    return row;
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

  /** How much of the range had been observed by a moment. */
  private observedBy(at: number): number {
    let low = 0;
    let high = this.observed.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.observed[middle]?.to ?? 0) < at) low = middle + 1;
      else high = middle;
    }
    const part = this.observed[low];
    return part ? part.before + Math.max(0, at - part.from) : this.observedMs;
  }

  /** One subject at a time, so that the caller can let other work run between them. */
  *finish(): Generator<{ availability: Availability; outages: Outage[] }> {
    for (const { about, steps } of this.subjects.values()) {
      const { ms, outages } = this.addUp(about, steps);
      const [upMs = 0, degradedMs = 0, downMs = 0, unobservedMs = 0] = ms;
      const observedMs = upMs + degradedMs + downMs;
      if (observedMs + unobservedMs === 0) continue;
      const availability = observedMs > 0 ? 1 - downMs / observedMs : null;
      yield {
        availability: { ...about, upMs, degradedMs, downMs, unobservedMs, availability },
        outages,
      };
    }
  }

  private addUp(about: About, steps: Steps) {
    const { range } = this;
    const ms = new Float64Array(STANDBY);
    const outages: Outage[] = [];
    eachSpan(steps, range.to, (state, began, ended, cause) => {
      const from = Math.max(began, range.from);
      const to = Math.min(ended, range.to);
      if (to <= from) return;
      const observedMs = this.observedBy(to) - this.observedBy(from);
      ms[state] = (ms[state] ?? 0) + observedMs;
      ms[UNOBSERVED] = (ms[UNOBSERVED] ?? 0) + (to - from - observedMs);
      if (state !== DOWN || observedMs === 0) return;
      outages.push({
        ...about,
        from: isoTime(from),
        to: isoTime(to),
        ms: observedMs,
        cause: cause ? this.explain(cause, { from: began, to: ended }) : "",
        ongoing: ended >= range.to,
      });
    });
    return { ms, outages };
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

function moveOf(row: Row, to: number, { member, reason, words }: Turn): Move {
  const { counter: from, fall } = row;
  const plain = to % STANDBY === DOWN ? undefined : PLAIN_MOVES[from * COUNTERS + to];
  if (plain) return plain;
  const last = fall?.from === from && fall.to === to ? fall.cause : undefined;
  if (fall && last?.member === member && last.reason === reason && last.words === words)
    return fall;
  return (row.fall = { from, to, cause: { member, reason, words } });
}

/** Tells of a subject's states, in order. It has none while it has no rows. */
function eachSpan(
  { at, moves }: Steps,
  end: number,
  tell: (state: State, from: number, to: number, cause: Cause | undefined) => void,
): void {
  const order = moves.map((_, step) => step).sort((a, b) => (at[a] ?? 0) - (at[b] ?? 0));
  const counts = new Int32Array(COUNTERS);
  let state: State | undefined;
  let since = 0;
  let cause: Cause | undefined;
  let lastCause: Cause | undefined;
  for (let index = 0; index < order.length; index++) {
    const step = order[index] ?? 0;
    const moment = at[step] ?? 0;
    const move = moves[step];
    if (!move) continue;
    counts[move.from] = (counts[move.from] ?? 0) - 1;
    counts[move.to] = (counts[move.to] ?? 0) + 1;
    lastCause = move.cause ?? lastCause;
    // Of several turns at one moment, only the result counts.
    if (index + 1 < order.length && at[order[index + 1] ?? 0] === moment) continue;
    const next = stateOf(counts, 0) ?? stateOf(counts, STANDBY);
    if (next === state) continue;
    if (state !== undefined) tell(state, since, moment, cause);
    state = next;
    since = moment;
    cause = lastCause;
  }
  if (state !== undefined) tell(state, since, Math.max(since, end), cause);
}

/** Down only when all are, and never up unless one was seen to be. */
function stateOf(counts: Int32Array, first: number): State | undefined {
  const isAnyDown = counts[first + DOWN] !== 0;
  if (counts[first + DEGRADED] !== 0) return DEGRADED;
  if (counts[first + UP] !== 0) return isAnyDown ? DEGRADED : UP;
  if (counts[first + UNOBSERVED] !== 0) return UNOBSERVED;
  return isAnyDown ? DOWN : undefined;
}
