import { kindOf } from "../core/state";
import { compareTones } from "../model/assessment";
import { capitalise, formatAge, formatDuration, formatList, plural } from "../util/format";
import { groupBy } from "../util/group-by";
import { lengthOf, overlap, type Interval } from "../util/interval";
import type { Step, Suggestion } from "./timeline";
import { LEAD_MS, type Episode, type Occurrence, type TroubleGroup } from "./troubles";

/** More of one kind than this are told in one sentence. */
const MOST_NAMED = 3;

export interface Surroundings {
  gaps: readonly Interval[];
  /** How many objects of each watch changed in a range. */
  changesIn: (range: Interval) => { watch: string; count: number }[];
}

type Some<Item> = [Item, ...Item[]];

const occurrenceNouns: Record<Occurrence["kind"], string> = {
  resync: "resyncs",
  finding: "findings",
  drain: "drains",
  reload: "config reloads",
};

/** Says what happened in what order. It knows of no cause, and claims none. */
export function giveAccount(group: TroubleGroup, around: Surroundings): Suggestion {
  const { from, to, episodes, occurrences } = group;
  const byKind = [...groupBy(episodes, ({ subject }) => subject.table).values()];
  const steps = [
    ...byKind.flatMap((like) =>
      like.length > MOST_NAMED ? tell(like) : like.flatMap((one) => tell([one])),
    ),
    ...[...groupBy(occurrences, ({ kind }) => kind).values()].flatMap(tellOccurrences),
    ...tellGaps(around.gaps, group),
  ].sort((a, b) => a.at - b.at);

  // A cluster's watches fail with it, so on a tie the cluster gives the title.
  const isWatch = ([{ subject }]: Some<Episode>) => Number(subject.table === "watches");
  const worst = byKind.toSorted(
    (a, b) => compareTones(worstOf(a).worst.tone, worstOf(b).worst.tone) || isWatch(a) - isWatch(b),
  );
  const titles = [
    ...worst.map((like) => `${nameOf(like)} ${worstOf(like).worst.label.toLowerCase()}`),
    ...occurrences.filter(({ trouble }) => trouble).map(({ title }) => title),
  ];
  return {
    id: String(from),
    from,
    to,
    title: capitalise(titles[0] ?? "Trouble"),
    tone: episodes.some(({ worst }) => worst.tone === "bad") ? "bad" : "warn",
    ongoing: episodes.some((episode) => episode.to === undefined),
    steps,
    coincidence: tellChanges(around, from),
  };
}

/** The beginning and the end of episodes of one kind. */
function tell(episodes: Some<Episode>): Step[] {
  const [first] = episodes;
  const { worst, reason } = worstOf(episodes);
  const isOne = episodes.length === 1;
  const alike = episodes.every((episode) => episode.worst.label === worst.label);
  const state = `${countOf(episodes) === 1 ? "was" : "were"} ${worst.label.toLowerCase()}`;
  const times = isOne && first.times > 1 ? `, ${first.times} times` : "";
  const why = reason && episodes.every((episode) => episode.reason === reason) ? `: ${reason}` : "";
  const what = alike ? state : `had trouble, at worst ${worst.label.toLowerCase()}`;
  const text = capitalise(`${nameOf(episodes)} ${what}${times}${why}`);
  return [{ at: first.from, mark: worst.tone, text }, ...tellEnds(episodes)];
}

function tellEnds(episodes: Some<Episode>): Step[] {
  const ended = episodes.filter(({ to }) => to !== undefined);
  return [...groupBy(ended, ({ removed }) => removed === true)].map(([removed, like]) => {
    const at = like.reduce((last, { to = last }) => Math.max(last, to), -Infinity);
    const what = removed ? "stopped being checked" : "recovered";
    const text = capitalise(`${nameOf(like)} ${what} after ${lasting(at - like[0].from)}`);
    return { at, mark: removed ? "off" : "ok", text };
  });
}

function tellOccurrences(like: Some<Occurrence>): Step[] {
  const steps = like.map(({ at, mark, text }) => ({ at, mark, text }));
  if (like.length <= MOST_NAMED) return steps;
  const [{ at, mark, kind, text }] = like;
  return [{ at, mark, text: `${text} (the first of ${like.length} ${occurrenceNouns[kind]})` }];
}

function tellGaps(gaps: readonly Interval[], group: Interval): Step[] {
  const missed = gaps.map((gap) => overlap(gap, group)).filter((gap) => lengthOf(gap) > 0);
  const [first] = missed;
  if (!first) return [];
  const total = lasting(missed.reduce((sum, gap) => sum + lengthOf(gap), 0));
  const text = `Watchglass has no record of ${total}, in ${plural(missed.length, "gap")}`;
  return [{ at: first.from, mark: "stale", text }];
}

function tellChanges({ changesIn }: Surroundings, at: number): string | undefined {
  const changes = changesIn({ from: at - LEAD_MS, to: at });
  if (changes.length === 0) return undefined;
  const total = changes.reduce((sum, { count }) => sum + count, 0);
  const parts =
    changes.length > MOST_NAMED
      ? [`${plural(total, "change")} in ${changes.length} watches`]
      : changes.map(({ watch, count }) => `${plural(count, "change")} in ${watch}`);
  return `Its start coincides with ${formatList(parts)} in the ${formatAge(LEAD_MS)} before.`;
}

function worstOf(episodes: Some<Episode>): Episode {
  return episodes.reduce((a, b) => (compareTones(b.worst.tone, a.worst.tone) < 0 ? b : a));
}

function countOf(episodes: Episode[]): number {
  return new Set(episodes.map(({ subject }) => subject.key)).size;
}

/** "node 10.0.0.1:80 of payments", "200 nodes of 12 upstreams", "3 clusters". */
function nameOf(episodes: Some<Episode>): string {
  const { table, name, group: upstream } = episodes[0].subject;
  // The upstream that follows says which kind of node it is.
  const nouns = table === "nodes" ? (["node", "nodes"] as const) : kindOf(table).nouns;
  const count = countOf(episodes);
  const named = count === 1 ? `${nouns[0]} ${name}` : plural(count, ...nouns);
  if (!upstream || table !== "nodes") return named;
  const upstreams = new Set(episodes.map(({ subject }) => subject.group?.id)).size;
  return `${named} of ${upstreams === 1 ? upstream.name : plural(upstreams, "upstream")}`;
}

function lasting(ms: number): string {
  return ms < 10_000 ? formatDuration(ms) : formatAge(ms);
}
