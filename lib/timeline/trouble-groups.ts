import { groupBy } from "../util/group-by";
import type { Interval } from "../util/interval";
import type { Episode, Occurrence } from "./troubles";
import type { LaneMember } from "./turns";

/** Trouble that begins this soon after other trouble has ended belongs with it. */
const NEAR_MS = 15_000;
/** A node that has been down for a week does not make the week one incident. */
const REACH_MS = 5 * 60_000;
/** How far before the trouble an account looks for what coincides with it. */
export const LEAD_MS = 30_000;
/** More failures at once than this are one incident, though nothing is known to tie them. */
const MOST_APART = 3;

export interface TroubleGroup extends Interval {
  episodes: Episode[];
  occurrences: Occurrence[];
}

/** One episode, or one occurrence that is trouble by itself. */
interface Trouble extends Interval {
  episode?: Episode;
  sources: readonly string[];
  /** The upstreams, addresses and objects that it is confined to. With none, it bears on its sources whole. */
  parts: readonly string[];
}

interface Gathering extends Interval {
  troubles: Trouble[];
  /** Until when more trouble joins it. */
  reach: number;
  sources: Set<string>;
}

/** Groups the trouble that touches a range, where it came together and depends on the same things. */
export function groupTroubles(
  episodes: readonly Episode[],
  occurrences: readonly Occurrence[],
  range: Interval,
): TroubleGroup[] {
  const troubles: Trouble[] = [
    ...episodes.map((episode) => ({
      episode,
      from: episode.from,
      to: episode.to ?? range.to,
      sources: episode.member.related?.sources ?? [],
      parts: partsOf(episode.member),
    })),
    ...occurrences
      .filter(({ trouble }) => trouble)
      .map(({ at, source, upstream }) => ({
        from: at,
        to: at,
        sources: listOf(source),
        parts: listOf(upstream),
      })),
  ];
  const groups = gather(troubles.filter(({ from }) => from <= range.to).sort(byStart))
    .flatMap(takeApart)
    .sort(byStart)
    .map(({ from, to, reach, sources, troubles }) => ({
      from,
      to,
      reach,
      sources,
      episodes: troubles.map(({ episode }) => episode).filter((episode) => episode !== undefined),
      occurrences: [] as Occurrence[],
      troubles,
    }));

  // Few groups have a finding beside them, and a week has thousands.
  const parts = new Map<Gathering, Set<string>>();
  function partsIn(group: Gathering): Set<string> {
    const own = parts.get(group) ?? new Set(group.troubles.flatMap((trouble) => trouble.parts));
    parts.set(group, own);
    return own;
  }
  let index = 0;
  for (const occurrence of occurrences.toSorted((a, b) => a.at - b.at)) {
    const { at, source, upstream } = occurrence;
    while ((groups[index]?.reach ?? Infinity) < at) index++;
    for (let next = index, group; (group = groups[next]) && group.from - LEAD_MS <= at; next++) {
      const isOwn =
        upstream === undefined ? isRelated(group, listOf(source)) : partsIn(group).has(upstream);
      if (at <= group.reach && isOwn) group.occurrences.push(occurrence);
    }
  }
  return groups.filter(({ to }) => to >= range.from);
}

function partsOf({ table, name, group, related }: LaneMember): string[] {
  const objects = (related?.objects ?? []).map(({ source, key }) => `${source} ${key}`);
  if (table === "objects") return objects;
  const isUpstreams = group && (table === "nodes" || table === "upstreams");
  return isUpstreams ? [group.id, name, ...objects] : [];
}

/** Joins what came together and has a source in common. `troubles` are in order. */
function gather(troubles: readonly Trouble[]): Gathering[] {
  const closed: Gathering[] = [];
  let open: Gathering[] = [];
  for (const trouble of troubles) {
    if (open.some(({ reach }) => reach < trouble.from)) {
      closed.push(...open.filter(({ reach }) => reach < trouble.from));
      open = open.filter(({ reach }) => reach >= trouble.from);
    }
    const own = gatheringOf(trouble);
    const [first, ...others] = open.filter((each) => isRelated(each, trouble.sources));
    if (!first) open.push(own);
    else {
      for (const other of [...others, own]) absorb(first, other);
      if (others.length > 0) open = open.filter((each) => !others.includes(each));
    }
  }
  return [...closed, ...open];
}

/** Two upstreams of a gateway that is well fail each for itself, unless they have a part in common. */
function takeApart(whole: Gathering): Gathering[] {
  if (whole.troubles.length === 1) return [whole];
  const wide = whole.troubles.filter(({ parts }) => parts.length === 0);
  if (wide.some(({ sources }) => sources.length === 0)) return [whole];
  // A source that is itself in trouble is a part of all that depends on it. The space after its
  // name keeps it apart from an upstream or object of the same name.
  const ailing = new Set(wide.flatMap(({ sources }) => sources));
  const tiesOf = ({ parts, sources }: Trouble) =>
    parts.concat(sources.filter((source) => ailing.has(source)).map((source) => `${source} `));
  const joinedTo = new Map<string, string>();
  function rootOf(part: string): string {
    let root = part;
    for (let next; (next = joinedTo.get(root)) !== undefined;) root = next;
    if (root !== part) joinedTo.set(part, root);
    return root;
  }
  for (const trouble of whole.troubles) {
    const [root = "", ...others] = new Set(tiesOf(trouble).map(rootOf));
    for (const other of others) joinedTo.set(other, root);
  }
  const apart = groupBy(whole.troubles, (trouble) => rootOf(tiesOf(trouble)[0] ?? ""));
  if (apart.size > MOST_APART) return [whole];
  return [...apart.values()].map((troubles) => troubles.map(gatheringOf).reduce(absorb));
}

function gatheringOf(trouble: Trouble): Gathering {
  const { from, to, sources } = trouble;
  const reach = Math.min(to + NEAR_MS, from + REACH_MS);
  return { from, to, reach, troubles: [trouble], sources: new Set(sources) };
}

/** What names no source, as a reload of the config does not, bears on all. */
function isRelated(gathering: Gathering, sources: readonly string[]): boolean {
  return (
    sources.length === 0 ||
    gathering.sources.size === 0 ||
    sources.some((source) => gathering.sources.has(source))
  );
}

function absorb(into: Gathering, other: Gathering): Gathering {
  for (const trouble of other.troubles) into.troubles.push(trouble);
  for (const source of other.sources) into.sources.add(source);
  into.from = Math.min(into.from, other.from);
  into.to = Math.max(into.to, other.to);
  into.reach = Math.max(into.reach, other.reach);
  return into;
}

function byStart(a: Interval, b: Interval): number {
  return a.from - b.from;
}

function listOf(item: string | undefined): string[] {
  return item === undefined ? [] : [item];
}
