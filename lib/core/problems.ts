import { commonLabels, type Labels } from "../model/labels";
import type { Ownership } from "./ownership";
import {
  compareTones,
  problemId,
  type Affected,
  type Fault,
  type ObjectRef,
  type Tone,
} from "../model/assessment";
import { allFindings, type Place } from "../model/place";
import { capitalise, formatNumber } from "../util/format";
import { groupBy } from "../util/group-by";
import { stepThrough, type Steps } from "../util/steps";

export const problemTones = ["bad", "warn", "stale", "unknown"] as const;

/** One thing that is wrong with the estate, however many rows show it. */
export interface Problem {
  /** The same for as long as it lasts, and in a replay. */
  id: string;
  kind: string;
  subject: string;
  tone: (typeof problemTones)[number];
  /** Its state in a word or two, such as "Unhealthy". */
  status: string;
  title: string;
  /** What follows the number when several like it are told as one: "watches are retrying". */
  several: string;
  detail: string;
  since: string;
  /** Those that all of its subjects have. */
  labels: Labels;
  runbook?: string;
  /** The `id` of the problem that it follows from. */
  explainedBy?: string;
  /** The `id` of a problem that it makes together with others, as dead nodes make a dead upstream. */
  partOf?: string;
  /** The upstreams whose traffic it hurts. */
  affects: Affected[];
  /** The watched objects that it depends on. `GET /api/v1/changes` has what changed in them. */
  objects: readonly ObjectRef[];
  /** By itself it fails no request: others stand in for its subject, or its time has not come. */
  redundant: boolean;
  place: Place;
}

/** A fault, with what its row adds. */
export interface FoundFault extends Fault {
  name: string;
  place: Place;
  objects?: readonly ObjectRef[];
  owner?: Ownership;
}

export const MOST_OBJECTS = 20;

/** The nearest of each list come first. */
export function joinObjects(lists: readonly (readonly ObjectRef[])[]): ObjectRef[] {
  const ranked = lists
    .flatMap((list) => list.map((object, rank) => ({ object, rank })))
    .sort((a, b) => a.rank - b.rank);
  const unique = new Map(ranked.map(({ object }) => [`${object.source} ${object.key}`, object]));
  return [...unique.values()].slice(0, MOST_OBJECTS);
}

export function problemIdOf({ kind, subject, shared }: Fault): string {
  return problemId(kind, shared ?? subject);
}

/** Joins faults into problems and ties each to its cause. Causes come first, and then the worst. */
export function* problemsOf(faults: readonly FoundFault[]): Steps<Problem[]> {
  const groups = new Map<string, [FoundFault, ...FoundFault[]]>();
  yield* stepThrough(faults, (fault) => {
    const id = problemIdOf(fault);
    if (!groups.get(id)?.push(fault)) groups.set(id, [fault]);
  });
  const problems = new Map<string, Problem>();
  yield* stepThrough(groups, ([id, same]) => problems.set(id, toProblem(id, same)));
  const explain = (find: (same: FoundFault[]) => string | undefined) =>
    stepThrough(problems.values(), (problem) => {
      const cause = problem.explainedBy ?? find(groups.get(problem.id) ?? []);
      if (cause !== undefined && !chainOf(cause, problems).includes(problem.id)) {
        problem.explainedBy = cause;
      }
    });
  const stands = (id: string) => problems.has(id);
  // Of a shared problem, a cause must explain every part.
  yield* explain(([first, ...others]) =>
    first?.dependsOn?.find(
      (id) => stands(id) && others.every(({ dependsOn }) => dependsOn?.includes(id)),
    ),
  );
  const claims = faults.flatMap((cause) => cause.explains?.map((id) => ({ id, cause })) ?? []);
  const claimsOn = groupBy(claims, ({ id }) => id);
  yield* explain(
    ([first]) =>
      first &&
      claimsOn
        .get(problemIdOf(first))
        ?.map(({ cause }) => problemIdOf(cause))
        .sort(compareText)[0],
  );
  yield* explain(([first]) => commonCause(first?.madeOf ?? [], problems));
  joinParts(problems, groups);
  yield;

  return [...problems.values()].sort(
    (a, b) =>
      Number(a.explainedBy !== undefined) - Number(b.explainedBy !== undefined) ||
      compareTones(a.tone, b.tone) ||
      compareText(a.since, b.since) ||
      compareText(a.id, b.id),
  );
}

/** A shared problem stays apart while any upstream that it hurts has nothing worse to show. */
function joinParts(problems: Map<string, Problem>, groups: Map<string, FoundFault[]>): void {
  const wholes = [...problems.values()]
    .filter(({ explainedBy }) => explainedBy === undefined)
    .flatMap(({ id }) => (groups.get(id) ?? []).map((fault) => ({ id, fault })))
    .flatMap(({ id, fault: { madeOf = [], includes = [], affects } }) =>
      [...madeOf, ...includes].map((part) => ({ part, id, upstream: affects?.upstream })),
    );
  for (const [id, own] of groupBy(wholes, ({ part }) => part)) {
    const part = problems.get(id);
    const told = new Set(own.map(({ upstream }) => upstream));
    if (
      part?.explainedBy === undefined &&
      part?.affects.every(({ upstream }) => told.has(upstream))
    ) {
      part.partOf = own.map((whole) => whole.id).sort(compareText)[0];
    }
  }
}

/** A problem's id, then its cause's, and so on. Empty if there is no such problem. */
export function chainOf(id: string, problems: ReadonlyMap<string, Problem>): string[] {
  const chain = [];
  for (let link = problems.get(id); link; link = problems.get(link.explainedBy ?? "")) {
    chain.push(link.id);
  }
  return chain;
}

function commonCause(parts: readonly string[], problems: ReadonlyMap<string, Problem>) {
  const [first = [], ...others] = parts.map((id) => chainOf(id, problems));
  return first.find((id) => others.every((chain) => chain.includes(id)));
}

function toProblem(id: string, same: [FoundFault, ...FoundFault[]]): Problem {
  const first = same.reduce((a, b) =>
    (compareTones(b.reading.tone, a.reading.tone) || compareText(b.subject, a.subject)) < 0 ? b : a,
  );
  const { kind, subject, shared, reading, title, several, reason, place } = first;
  const isMany = same.length > 1 && place.view === "upstreams";
  return {
    id,
    kind,
    subject: shared ?? subject,
    tone: problemTones.find((tone) => tone === reading.tone) ?? "unknown",
    status: reading.label,
    title: capitalise(title),
    several,
    detail: reason,
    since: same.reduce((oldest, { since }) => (since < oldest ? since : oldest), first.since),
    labels: commonLabels([...new Set(same.map(({ owner }) => owner?.labels ?? {}))]),
    runbook: first.owner?.runbook,
    objects:
      same.length === 1
        ? (first.objects ?? [])
        : joinObjects(same.slice(0, MOST_OBJECTS).map(({ objects = [] }) => objects)),
    redundant: first.redundant ?? false,
    affects: same
      .flatMap(({ affects }) => affects ?? [])
      .sort((a, b) => compareText(a.upstream, b.upstream)),
    place: isMany ? { view: "upstreams", q: shared } : place,
  };
}

/** Problems that nothing explains and that are alike, with all that they explain. */
export interface ProblemGroup {
  id: string;
  /** The worst of them, and of what they explain. */
  tone: Tone;
  problems: [Problem, ...Problem[]];
  explained: Problem[];
  /** The problems that make them. */
  parts: Problem[];
}

/** Worst first. More than `mostApart` problems that are alike become one group. */
export function groupProblems(problems: readonly Problem[], mostApart = 3): ProblemGroup[] {
  const byId = new Map(problems.map((problem) => [problem.id, problem]));
  const under = groupBy(
    problems.filter(({ explainedBy }) => explainedBy !== undefined),
    ({ id }) => chainOf(id, byId).at(-1),
  );
  const partsOf = groupBy(problems, ({ partOf }) => partOf);
  const roots = (partsOf.get(undefined) ?? []).filter(
    ({ explainedBy }) => explainedBy === undefined,
  );
  return [...groupBy(roots, ({ several }) => several).values()]
    .flatMap((alike) => (alike.length > mostApart ? [alike] : alike.map((one): [Problem] => [one])))
    .map((alike) => {
      const parts = alike.flatMap(({ id }) => partsOf.get(id) ?? []);
      const explained = [...alike, ...parts].flatMap(({ id }) => under.get(id) ?? []);
      explained.sort((a, b) => compareTones(a.tone, b.tone));
      const [tone = "unknown"] = [alike[0].tone, explained[0]?.tone ?? "unknown"].sort(
        compareTones,
      );
      const { id, several } = alike[0];
      return { id: alike.length > 1 ? several : id, tone, problems: alike, explained, parts };
    })
    .sort((a, b) => compareTones(a.tone, b.tone) || reachOf(b) - reachOf(a));
}

/** One dead node is what redundancy is for, so anything else that is as bad goes before it. */
function reachOf({ problems: [{ redundant }], explained }: ProblemGroup): number {
  return Number(!redundant || explained.length > 0);
}

/** "Watch gw is retrying", or "3 watches are retrying". */
export function titleOf(alike: readonly [Problem, ...Problem[]]): string {
  const [{ title, several }] = alike;
  return alike.length === 1 ? title : `${formatNumber(alike.length)} ${several}`;
}

/** Several problems that are alike, told as one. */
export function summarise(alike: ProblemGroup["problems"]): Problem {
  const [first] = alike;
  if (alike.length === 1) return first;
  const byDetail = [...groupBy(alike, ({ detail }) => detail).values()];
  const most = byDetail.reduce((a, b) => (b.length > a.length ? b : a));
  const [same, others] = [most.length, alike.length - most.length].map(formatNumber);
  const affects = new Map(alike.flatMap((one) => one.affects).map((each) => [each.upstream, each]));
  return {
    ...first,
    title: titleOf(alike),
    detail:
      byDetail.length === 1
        ? first.detail
        : `${most[0].detail} (${same}), other reasons (${others})`,
    since: alike.reduce((oldest, { since }) => (since < oldest ? since : oldest), first.since),
    affects: [...affects.values()],
    objects: joinObjects(alike.slice(0, MOST_OBJECTS).map(({ objects }) => objects)),
    place: placeOfAll(first),
  };
}

function placeOfAll({ kind, redundant, tone, place }: Problem): Place {
  if (place.view !== "upstreams") return { view: place.view };
  if (!redundant && kind !== "upstream_down") return allFindings;
  return { view: "upstreams", show: tone === "bad" ? "down" : "doubtful" };
}

/** Times in UTC sort as text, at a fraction of the cost of parsing them. */
function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
