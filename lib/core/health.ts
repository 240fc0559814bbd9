import type { Assessment, Unchecked } from "../model/assessment";
import {
  commonLabels,
  formatLabels,
  groupByLabel,
  type LabelGroup,
  type Labels,
} from "../model/labels";
import {
  capitalise,
  formatList,
  formatNumber,
  formatSome,
  plural,
  uncapitalise,
} from "../util/format";
import { groupBy } from "../util/group-by";
import { finish, type Steps } from "../util/steps";
import { routingLabels } from "./ownership";
import {
  chainOf,
  groupProblems,
  problemIdOf,
  problemsOf,
  problemTones,
  titleOf,
  type FoundFault,
  type Problem,
  type ProblemGroup,
} from "./problems";
import { narrowing } from "./selection";
import { kindOf, type State, type TableName } from "./state";
import { surveyOf, type Survey } from "./survey";

const MOST_CLAUSES = 3;

/** The verdict on a state. `GET /api/v1/health` answers with it. */
export interface Health {
  at: string;
  /** The worst problem's. */
  tone: Problem["tone"] | "ok";
  headline: string;
  /** What has been seen healthy: "3 watches". */
  covers: string[];
  problems: Problem[];
  unchecked: Unchecked[];
  /** Set for a moment that nobody observed. */
  lastKnown?: State["lastKnown"];
  /** Set under a label selector: how many problems it leaves out. */
  elsewhere?: number;
}

/** A row's assessment, and which row it is. */
export interface Subject extends Assessment {
  table: TableName;
  key: string;
}

export function subjectsOf(state: State, table: TableName): Subject[] {
  const { assess } = kindOf(table);
  return [...state[table]].map(([key, row]) => ({ table, key, ...assess(row, state) }));
}

interface Judgement {
  health: Health;
  faults: readonly FoundFault[];
  tallies: Survey["tallies"];
}

/** A page holds only a part of the state, and a verdict on that would be green for what is left out. */
export type WholeState = State & { partial?: undefined };

/** With a selector: of what that takes in, with the causes of its problems wherever they lie. */
export function healthOf(state: WholeState, selector?: Labels): Health {
  return finish(judge(state, selector)).health;
}

/** The problems by their value of a label, worst first. Each stays with what explains it. */
export function problemsByLabel(
  state: WholeState,
  selector: Labels | undefined,
  name: string,
): LabelGroup<ProblemGroup>[] {
  const faults = groupBy(faultsOf(state), problemIdOf);
  const labelsOf = ({ problems: [{ id }] }: ProblemGroup) =>
    commonLabels(faults.get(id)?.map(({ owner }) => (owner ? routingLabels(owner) : {})) ?? []);
  const apart = groupProblems(healthOf(state, selector).problems, Infinity);
  return groupByLabel(apart, name, labelsOf, "first").map(({ title, items }) => ({
    title,
    items: groupProblems(
      items.flatMap(({ problems, parts, explained }) => [...problems, ...parts, ...explained]),
    ),
  }));
}

/** The faults of every row, before those that are one problem are joined. */
export function faultsOf(state: WholeState): readonly FoundFault[] {
  return finish(judge(state)).faults;
}

/** By the rows that were judged: a state, or what a selector leaves of it. */
const judged = new WeakMap<State, Judgement>();

/** A state is judged once, however many ask. */
export function* judge(state: WholeState, selector?: Labels): Steps<Judgement> {
  const rows = yield* narrowing(state, selector);
  let judgement = judged.get(rows);
  if (!judgement) {
    const survey = yield* surveyOf(state, rows);
    judgement = yield* selector ? judgeSelection(state, survey, selector) : judgeAll(state, survey);
    judged.set(rows, judgement);
  }
  return judgement;
}

function* judgeAll(state: State, survey: Survey): Steps<Judgement> {
  const faults = state.lastKnown ? [unobserved(state.lastKnown)] : survey.faults;
  if (faults.length === 0 && isEmpty(survey)) faults.push(nothingChecked(state, survey.unchecked));
  return { health: yield* verdictOn(state, survey, faults), faults, tallies: survey.tallies };
}

function* judgeSelection(state: State, survey: Survey, selector: Labels): Steps<Judgement> {
  const whole = yield* judge(state);
  const { tallies } = survey;
  if (state.lastKnown) return { ...whole, tallies };
  const labels = formatLabels(selector);
  const byId = new Map(whole.health.problems.map((problem) => [problem.id, problem]));
  const own = new Set(survey.faults.map(problemIdOf));
  yield;
  const shown = new Set([...own].flatMap((id) => chainOf(id, byId)));
  const causes = whole.faults.filter((fault) => {
    const id = problemIdOf(fault);
    return shown.has(id) && !own.has(id);
  });
  const faults = [...survey.faults, ...causes];
  if (faults.length === 0 && isEmpty(survey)) faults.push(nothingSelected(state, labels));
  const health = yield* verdictOn(state, survey, faults, ` for ${labels}`);
  return { health: { ...health, elsewhere: byId.size - shown.size }, faults, tallies };
}

function* verdictOn(
  { at, lastKnown }: State,
  survey: Survey,
  faults: FoundFault[],
  scope = "",
): Steps<Health> {
  const problems = yield* problemsOf(faults);
  yield;
  const tone = problemTones.find((worst) => problems.some(({ tone }) => tone === worst)) ?? "ok";
  const headline = problems.length > 0 ? headlineOf(problems) : allClear(survey, scope);
  yield;
  const unchecked = joinUnchecked(survey.unchecked);
  return { at, tone, headline, covers: survey.covered, problems, unchecked, lastKnown };
}

function isEmpty({ covered, passing }: Survey): boolean {
  return covered.length === 0 && passing.length === 0;
}

function overall(
  kind: string,
  title: string,
  fault: Pick<FoundFault, "reading" | "reason" | "since">,
) {
  const place = { view: "overview" } as const;
  return {
    ...fault,
    kind,
    title,
    several: title,
    subject: "watchglass",
    name: "Watchglass",
    place,
  };
}

/** Every row is stale then, and it would say nothing to list them. */
function unobserved({ at: since, headline }: NonNullable<State["lastKnown"]>): FoundFault {
  return overall("unobserved", "the state at this moment is not known", {
    reading: { tone: "stale", label: "Not observed" },
    reason: `Last known: ${headline}`,
    since,
  });
}

/** Green means checked. */
function nothingChecked({ run }: State, unchecked: Unchecked[]): FoundFault {
  const [title, reason] =
    unchecked.length === 0
      ? ["nothing is being watched", "the config names no etcd, upstream or cluster"]
      : ["nothing is being checked", "all that is configured is listed as not checked"];
  const reading = { tone: "unknown", label: "Unknown" } as const;
  return overall("nothing_checked", title, { reading, reason, since: run.startedAt });
}

function nothingSelected({ run }: State, labels: string): FoundFault {
  return overall("nothing_checked", `nothing is being checked for ${labels}`, {
    reading: { tone: "unknown", label: "Unknown" },
    reason: "nothing that is checked has these labels, which are matched exactly",
    since: run.startedAt,
  });
}

/** It says what it covers. */
function allClear({ covered, passing }: Survey, scope: string): string {
  const aside = passing.length > 0 ? `${capitalise(formatSome(passing))}. ` : "";
  if (covered.length === 0) return aside.trim();
  return `${aside}Everything ${aside && "else "}checked${scope} is healthy: ${formatList(covered)}.`;
}

/** The whole picture in one sentence. */
function headlineOf(problems: Problem[]): string {
  const groups = groupProblems(problems, 1);
  const named = groups.length > MOST_CLAUSES ? groups.slice(0, MOST_CLAUSES - 1) : groups;
  const clauses = named.map(clauseOf);
  const rest = groups.slice(named.length).reduce((sum, group) => sum + group.problems.length, 0);
  if (rest > 0) clauses.push(`${formatNumber(rest)} more need attention`);
  const [only] = groups;
  return `${capitalise(formatList(clauses))}${only && groups.length === 1 ? effectOf(only) : ""}.`;
}

/** An address alone does not say what it hurts. */
function clauseOf({ problems, explained }: ProblemGroup): string {
  const [{ redundant, affects }] = problems;
  const isBare = redundant && problems.length === 1 && explained.length === 0 && affects.length > 0;
  const [first] = affects;
  const where = affects.length === 1 ? first?.name : plural(affects.length, "upstream");
  return inSentence(titleOf(problems)) + (isBare ? ` in ${where ?? ""}` : "");
}

/** The worst of what a cause explains, of which the last to follow is what users feel. */
function effectOf({ explained }: ProblemGroup): string {
  const worst = explained.filter(({ tone }) => tone === explained[0]?.tone);
  const alike = [...groupBy(worst, ({ several }) => several).values()];
  const felt = alike.find(([{ kind }]) => kind === "upstream_down") ?? alike[0];
  return felt ? `, so ${inSentence(titleOf(felt))}` : "";
}

/** A title opens with a common word, an address or our own name. */
function inSentence(title: string): string {
  return /^(?!Watchglass)[A-Z][a-z]*\s/.test(title) ? uncapitalise(title) : title;
}

/** Thousands of upstreams may be unchecked for one reason. */
function joinUnchecked(all: Unchecked[]): Unchecked[] {
  return [...groupBy(all, ({ why, fix }) => why + fix).values()].map((same) => ({
    ...same[0],
    what: capitalise(formatSome([...new Set(same.map(({ what }) => what))].sort())),
  }));
}
