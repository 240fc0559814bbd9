import { runKind } from "../kinds/run/kind";
import {
  compareTones,
  objectsOf,
  type Assessment,
  type Tone,
  type Unchecked,
} from "../model/assessment";
import {
  commonLabels,
  formatLabels,
  groupByLabel,
  type Belonging,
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
import { ownerOf, routingLabels } from "./ownership";
import {
  chainOf,
  groupProblems,
  problemIdOf,
  problemsOf,
  titleOf,
  type FoundFault,
  type Problem,
  type ProblemGroup,
} from "./problems";
import { narrow } from "./selection";
import { kindOf, tableNames, type State, type TableName } from "./state";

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

export function subjectsOf(state: State, table: TableName, selector?: Labels): Subject[] {
  const { assess } = kindOf(table);
  return [...narrow(state, selector)[table]].map(([key, row]) => ({
    table,
    key,
    ...assess(row, state),
  }));
}

function countOf(table: TableName, count: number): string {
  return plural(count, ...kindOf(table).nouns);
}

const judged = new WeakMap<State, { health: Health; faults: FoundFault[] }>();

const selected = new WeakMap<State, Health>();

/** With a selector: of what that takes in, with the causes of its problems wherever they lie. */
export function healthOf(state: State, selector?: Labels): Health {
  if (!selector || state.lastKnown) return judge(state).health;
  const rows = narrow(state, selector);
  const health = selected.get(rows) ?? judgeSelection(state, rows, formatLabels(selector));
  selected.set(rows, health);
  return health;
}

/** The problems by their value of a label, worst first. Each stays with what explains it. */
export function problemsByLabel(
  state: State,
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
export function faultsOf(state: State): readonly FoundFault[] {
  return judge(state).faults;
}

function judge(state: State) {
  const known = judged.get(state);
  if (known) return known;
  const survey = surveyOf(state, state);
  const faults = state.lastKnown ? [unobserved(state.lastKnown)] : survey.faults;
  if (faults.length === 0 && isEmpty(survey)) faults.push(nothingChecked(state, survey.unchecked));
  const result = { health: verdictOn(state, survey, faults), faults };
  judged.set(state, result);
  return result;
}

function judgeSelection(state: State, rows: State, labels: string): Health {
  const whole = judge(state);
  const byId = new Map(whole.health.problems.map((problem) => [problem.id, problem]));
  const survey = surveyOf(state, rows);
  const own = new Set(survey.faults.map(problemIdOf));
  const shown = new Set([...own].flatMap((id) => chainOf(id, byId)));
  const causes = whole.faults.filter((fault) => {
    const id = problemIdOf(fault);
    return shown.has(id) && !own.has(id);
  });
  const faults = [...survey.faults, ...causes];
  if (faults.length === 0 && isEmpty(survey)) faults.push(nothingSelected(state, labels));
  const health = verdictOn(state, survey, faults, ` for ${labels}`);
  return { ...health, elsewhere: byId.size - shown.size };
}

function verdictOn(
  { at, lastKnown }: State,
  survey: Survey,
  faults: FoundFault[],
  scope = "",
): Health {
  const problems = problemsOf(faults);
  const [tone = "ok" as const] = problems.map((problem) => problem.tone).sort(compareTones);
  const headline = problems.length > 0 ? headlineOf(problems) : allClear(survey, scope);
  const unchecked = joinUnchecked(survey.unchecked);
  return { at, tone, headline, covers: survey.covered, problems, unchecked, lastKnown };
}

interface Survey {
  faults: FoundFault[];
  unchecked: Unchecked[];
  covered: string[];
  /** What is in an expected passing state: "cluster prod is draining". */
  passing: string[];
}

function isEmpty({ covered, passing }: Survey): boolean {
  return covered.length === 0 && passing.length === 0;
}

/** Judges the rows of `part`, each in the light of the whole state. */
function surveyOf(state: State, part: State): Survey {
  const survey: Survey = { faults: [], unchecked: [], covered: [], passing: [] };
  function take(assessment: Assessment, belonging: () => Belonging): Tone {
    const { name, place, faults, unchecked = [], reading } = assessment;
    for (const fault of faults) {
      const owner = ownerOf(state, belonging());
      survey.faults.push({ name, place, objects: objectsOf(assessment), owner, ...fault });
    }
    survey.unchecked.push(...unchecked);
    return reading.tone;
  }
  take(runKind.assess(state.run, state), () => ({}));
  for (const table of tableNames.toReversed()) {
    const { assess, belongsTo, counted, nouns } = kindOf(table);
    let healthy = 0;
    for (const row of part[table].values()) {
      const assessment = assess(row, state);
      const tone = take(assessment, () => belongsTo(row));
      if (counted && tone === "ok") healthy += 1;
      if (counted && tone === "busy") {
        survey.passing.push(
          `${nouns[0]} ${assessment.name} is ${uncapitalise(assessment.reading.label)}`,
        );
      }
    }
    if (healthy > 0) survey.covered.push(countOf(table, healthy));
  }
  return survey;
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
