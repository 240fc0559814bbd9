import type { EventOf } from "../core/events";
import { joinObjects, MOST_OBJECTS } from "../core/problems";
import { kindOf, type TableName } from "../core/state";
import { describeFields } from "../kinds/watch/diff-summaries";
import { compareTones, type ObjectRef } from "../model/assessment";
import {
  capitalise,
  formatAge,
  formatDuration,
  formatNumber,
  formatSome,
  plural,
  uncapitalise,
} from "../util/format";
import { groupBy } from "../util/group-by";
import { lengthOf, overlap, type Interval } from "../util/interval";
import type { Step, Suggestion } from "./timeline";
import { LEAD_MS, type TroubleGroup } from "./trouble-groups";
import { isSameStage, type Episode, type Occurrence, type Stage } from "./troubles";

/** More of one kind than this are told in one sentence. */
const MOST_NAMED = 3;

export interface Surroundings {
  gaps: readonly Interval[];
  /** Changes up to this moment are out of sight, as they are in a file of the same range. */
  knownAfter: number;
  /** The changes to some objects in a range, newest first. */
  changesTo: (objects: readonly ObjectRef[], range: Interval) => EventOf<"object.changed">[];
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
  const byKind = [...groupBy(episodes, ({ member }) => member.table).values()];
  const steps = [
    ...byKind.flatMap((like) =>
      like.length > MOST_NAMED ? tell(like) : like.flatMap((one) => tell([one])),
    ),
    ...[...groupBy(occurrences, ({ kind }) => kind).values()].flatMap(tellOccurrences),
    ...tellGaps(around.gaps, group),
  ].sort((a, b) => a.at - b.at);

  // A cluster's watches fail with it, so on a tie the cluster gives the title.
  const isWatch = ([{ member }]: Some<Episode>) => Number(member.table === "watches");
  const worst = byKind.toSorted(
    (a, b) =>
      compareTones(worstOf(a).worst.reading.tone, worstOf(b).worst.reading.tone) ||
      isWatch(a) - isWatch(b),
  );
  const titles = [
    ...worst.map(titleOf),
    ...occurrences.filter(({ trouble }) => trouble).map(({ title }) => title),
  ];
  return {
    id: [from, episodes[0]?.member.key ?? occurrences[0]?.title].join(":"),
    from,
    to,
    title: capitalise(titles[0] ?? "Trouble"),
    tone: episodes.some(({ worst }) => worst.reading.tone === "bad") ? "bad" : "warn",
    ongoing: episodes.some((episode) => episode.to === undefined),
    steps,
    coincidence: tellChanges(around, group),
  };
}

/** It counts only those that were as bad as the worst. */
function titleOf(episodes: Some<Episode>): string {
  const first = worstOf(episodes);
  const alike = episodes.filter(({ worst }) => isSameStage(worst, first.worst));
  return clause([first, ...alike], first.worst).replace(/ (is|are) /, " ");
}

/** Each way in which rows of one kind were in trouble, from when it began, and then the end. */
function tell(episodes: Some<Episode>): Step[] {
  const stages = episodes.flatMap((episode) => episode.stages.map((stage) => ({ episode, stage })));
  const alike = groupBy(
    stages,
    ({ episode, stage }) => stage.words?.several ?? stateOf(episode, stage),
  );
  const steps = [...alike.values()].map((like) => {
    const { stage: first } = like.reduce((a, b) => (b.stage.at < a.stage.at ? b : a));
    const { at, reading, reason } = first;
    const what = inPast(clause(like.map(({ episode }) => episode) as Some<Episode>, first));
    const times = like.length === 1 && first.times > 1 ? `, ${first.times} times` : "";
    const why = reason && like.every(({ stage }) => stage.reason === reason) ? `: ${reason}` : "";
    return { at, mark: reading.tone, text: capitalise(what + times + why) };
  });
  return [...steps, ...tellEnds(episodes)];
}

/** "upstream pay has no nodes", "3 clusters are flapping", "node a of pay is unhealthy". */
function clause(episodes: Some<Episode>, stage: Stage): string {
  const count = countOf(episodes);
  if (stage.words) {
    return count === 1 ? stage.words.title : `${formatNumber(count)} ${stage.words.several}`;
  }
  return `${nameOf(episodes)} ${count === 1 ? "is" : "are"} ${stateOf(episodes[0], stage)}`;
}

function stateOf({ member }: Episode, { reading }: Stage): string {
  const isDoubted = member.table === "nodes" && reading.tone === "warn";
  return isDoubted ? "in doubt" : uncapitalise(reading.label);
}

const PAST: Record<string, string> = { is: "was", are: "were", has: "had", have: "had" };

/** A fault's title is in the present. Its verb comes after any name that it holds. */
function inPast(text: string): string {
  return text.replace(
    /^(.* )(is|are|has|have)(?= )/s,
    (_, before: string, verb: string) => before + (PAST[verb] ?? verb),
  );
}

function tellEnds(episodes: Some<Episode>): Step[] {
  const ended = episodes.filter(({ to }) => to !== undefined);
  return [...groupBy(ended, ({ removed }) => removed === true)].map(([removed, like]) => {
    const at = like.reduce((last, { to = last }) => Math.max(last, to), -Infinity);
    // Some rows are there only while something is wrong.
    const went = kindOf(like[0].member.table).counted ? "stopped being checked" : "cleared";
    const what = removed ? went : "recovered";
    const text = capitalise(`${nameOf(like)} ${what} after ${durationOf(like, at)}`);
    return { at, mark: removed ? "off" : "ok", text };
  });
}

/** From when it was at its worst. Doubt before that, and calm between relapses, are told apart. */
function durationOf(like: Some<Episode>, to: number): string {
  const [{ times, troubledMs }] = like;
  const from = like.reduce((first, episode) => Math.min(first, episode.from), to);
  if (like.length === 1 && times > 1) {
    return `${lasting(troubledMs)} of trouble in ${lasting(to - from)}`;
  }
  const { tone } = worstOf(like).worst.reading;
  const worstFrom = like.reduce(
    (first, { worst }) => (worst.reading.tone === tone ? Math.min(first, worst.at) : first),
    to,
  );
  const [worst, all] = [lasting(to - worstFrom), lasting(to - from)];
  return worst === all ? all : `${worst} (${all} since the first sign of trouble)`;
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

/** Only of what the troubled rows depend on. Anything else that changed meanwhile is noise. */
function tellChanges(
  { changesTo, knownAfter }: Surroundings,
  { from: at, episodes }: TroubleGroup,
): string | undefined {
  const objects = joinObjects(
    episodes.slice(0, MOST_OBJECTS).map(({ member }) => member.related?.objects ?? []),
  );
  const changes =
    at > knownAfter
      ? changesTo(objects, { from: Math.max(at - LEAD_MS, knownAfter + 1), to: at })
      : [];
  if (changes.length === 0) return undefined;
  const parts = changes.slice(0, MOST_NAMED).map((change) => {
    const fields = change.fields ? ` (${describeFields(change, 2).join(", ")})` : "";
    return `${change.key} being ${change.change}${fields} ${lasting(at - Date.parse(change.at))} before`;
  });
  return `Its start coincides with ${formatSome(parts, changes.length)}.`;
}

function worstOf(episodes: Some<Episode>): Episode {
  return episodes.reduce((a, b) =>
    compareTones(b.worst.reading.tone, a.worst.reading.tone) < 0 ? b : a,
  );
}

/** An address is one node, however many upstreams share it. */
function countOf(episodes: Episode[]): number {
  return new Set(
    episodes.map(({ member }) => (member.table === "nodes" ? member.name : member.key)),
  ).size;
}

const SELF_NAMED = new Set<TableName>(["certificates", "webhooks", "objects"]);

/** "node 10.0.0.1:80 of payments", "200 nodes of 12 upstreams", "3 clusters". */
function nameOf(episodes: Some<Episode>): string {
  const { table, name, group: upstream } = episodes[0].member;
  // The upstream that follows says which kind of node it is.
  const nouns = table === "nodes" ? (["node", "nodes"] as const) : kindOf(table).nouns;
  const count = countOf(episodes);
  // Some names say what they are already.
  const one = SELF_NAMED.has(table) ? name : `${nouns[0]} ${name}`;
  const named = count === 1 ? one : plural(count, ...nouns);
  if (!upstream || table !== "nodes") return named;
  const upstreams = new Set(episodes.map(({ member }) => member.group?.id)).size;
  return `${named} of ${upstreams === 1 ? upstream.name : plural(upstreams, "upstream")}`;
}

function lasting(ms: number): string {
  return ms < 10_000 ? formatDuration(ms) : formatAge(ms);
}
