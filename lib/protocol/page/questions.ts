import { fleetOf, type Whole } from "../../core/fleet";
import { judge, problemsByLabel, type Health, type Subject } from "../../core/health";
import { labelWords, ownerOf, ownerOfRow, routingLabels } from "../../core/ownership";
import { groupProblems, type ProblemGroup } from "../../core/problems";
import { narrowing } from "../../core/selection";
import { emptyState, kindOf, tableNames } from "../../core/state";
import type { AnyRow, State, TableName } from "../../core/state";
import type { Tally } from "../../core/survey";
import { gatewaysOf } from "../../kinds/gateway/assess";
import type { Gateway } from "../../kinds/gateway/gateway";
import { readNode } from "../../kinds/node/assess";
import type { UpstreamNode } from "../../kinds/node/node";
import { assessUpstream } from "../../kinds/upstream/assess";
import type { Upstream } from "../../kinds/upstream/upstream";
import { tones, type Assessment, type Tone } from "../../model/assessment";
import { groupByLabel } from "../../model/labels";
import { everyRecentLane } from "../../timeline/recent-lanes";
import { search } from "../../util/search";
import { stepThrough, type Steps } from "../../util/steps";
import { alwaysAsked, type Asked, type Scope } from "./asked";
import { briefOf, some, type GroupBrief, type Headed, type Some } from "./brief";
import { nodeFinder, nodeList } from "./node-list";
import { changeBetween, pageStateOf, type Page } from "./page";

const MOST_LISTED = 25;
const MOST_OF_A_CLUSTER = 10;

export type Question = keyof Asked;
export type Params = Required<Asked>;

/** Each answer is of a size that does not depend on the number of nodes. */
const questions = {
  verdict,
  lanes,
  fleet,
  healthy,
  found,
  nodeList,
  node,
} satisfies { [Name in Question]: (state: State, params: Params[Name]) => Steps<unknown> };

type AnswerTo<Name extends Question> =
  ReturnType<(typeof questions)[Name]> extends Steps<infer Answer> ? Answer : never;

/** An answer says what it is the answer to, since the page may have asked again meanwhile. */
export interface Answered<Name extends Question> {
  params: Params[Name];
  answer: AnswerTo<Name>;
}

export type Answers = { [Name in Question]?: Answered<Name> };

export function questionsOf(asked: Asked): [Question, object][] {
  return Object.entries({ ...alwaysAsked, ...asked }) as [Question, object][];
}

export function* answer(state: State, name: Question, params: object): Steps<Answered<Question>> {
  const ask = questions[name] as (state: State, params: object) => Steps<unknown>;
  return { params, answer: yield* ask(state, params) } as Answered<Question>;
}

export function* pageOf(state: State, asked: Asked): Steps<Page> {
  const answers: Record<string, Answered<Question>> = {};
  for (const [name, params] of questionsOf(asked)) {
    answers[name] = yield* answer(state, name, params);
  }
  return { change: changeBetween(emptyState, pageStateOf(state)), answers };
}

export interface Verdict extends Omit<Health, "at" | "problems"> {
  groups: Some<Headed<GroupBrief>>;
  tallies: Record<TableName, Tally>;
}

function* verdict(state: State, { labels, group }: Scope): Steps<Verdict> {
  const { health, tallies } = yield* judge(state, labels);
  const { at, problems, ...rest } = health;
  yield;
  const groups: Headed<ProblemGroup>[] =
    group === undefined
      ? groupProblems(problems)
      : problemsByLabel(state, labels, group).flatMap(({ title, items }) =>
          items.map((each) => ({ ...each, id: `${title} ${each.id}`, heading: title })),
        );
  yield;
  const brief = (each: Headed<ProblemGroup>) => ({ ...briefOf(each), heading: each.heading });
  return { ...rest, tallies, groups: some(groups, MOST_LISTED, brief) };
}

function* lanes(state: State, { labels }: Scope) {
  return yield* everyRecentLane(yield* narrowing(state, labels));
}

export type WholeBrief = Omit<Whole, "groups"> & { groups: Some<GroupBrief> };

function* fleet(state: State): Steps<WholeBrief[]> {
  if (state.clusters.size + state.etcds.size === 0) return [];
  yield* judge(state);
  return fleetOf(state).map((whole) => ({
    ...whole,
    groups: some(whole.groups, MOST_OF_A_CLUSTER, briefOf),
  }));
}

export type SubjectBrief = { id: string } & Pick<
  Subject,
  "table" | "key" | "name" | "context" | "reading" | "reason" | "since" | "place"
>;
type Subjects = Some<Headed<SubjectBrief>>;

function subjectBrief(table: TableName, key: string, assessment: Assessment): SubjectBrief {
  const { name, context, reading, reason, since, place } = assessment;
  return { id: table + key, table, key, name, context, reading, reason, since, place };
}

function headed(state: State, first: SubjectBrief[], group: string | undefined): Subjects["first"] {
  if (group === undefined) return first;
  const labelsOf = ({ table, key }: SubjectBrief) => routingLabels(ownerOfRow(state, table, key));
  return groupByLabel(first, group, labelsOf, "first").flatMap(({ title, items }) =>
    items.map((row) => ({ ...row, heading: title })),
  );
}

const countedTables = tableNames.filter((table) => kindOf(table).counted);

function* healthy(state: State, { labels, group }: Scope): Steps<Subjects> {
  const { tallies } = yield* judge(state, labels);
  const rows = yield* narrowing(state, labels);
  const first: SubjectBrief[] = [];
  let count = 0;
  for (const table of countedTables) {
    for (const each of tallies[table].readings) if (each.tone === "ok") count += each.count;
    for (const [key, row] of rows[table]) {
      if (first.length === Math.min(count, MOST_LISTED)) break;
      const assessment = kindOf(table).assess(row, state);
      if (assessment.reading.tone === "ok") first.push(subjectBrief(table, key, assessment));
    }
  }
  return { first: headed(state, first, group), count };
}

/** Worst first. */
function* found(state: State, { q, labels, group }: Params["found"]): Steps<Subjects> {
  const rows = yield* narrowing(state, labels);
  const [matches, find] = [search(q), nodeFinder(state, q)];
  const byTone = new Map(tones.map((tone) => [tone, [] as SubjectBrief[]]));
  let count = 0;
  function take(table: TableName, row: AnyRow, tone: Tone): void {
    count += 1;
    const alike = byTone.get(tone) ?? [];
    if (alike.length === MOST_LISTED) return;
    const { keyOf, assess } = kindOf(table);
    alike.push(subjectBrief(table, keyOf(row), assess(row, state)));
  }

  for (const table of countedTables) {
    const { assess, belongsTo } = kindOf(table);
    if (table === "nodes") {
      yield* stepThrough(rows.upstreams.values(), (upstream) => {
        const { isNamed, nodes } = find(upstream);
        for (const each of nodes) take(table, each, readNode(each).tone);
        // An upstream is found through its nodes, if it has any.
        if (!isNamed || nodes.length > 0) return;
        take("upstreams", upstream, assessUpstream(upstream, state).reading.tone);
      });
      continue;
    }
    yield* stepThrough<[string, AnyRow]>(rows[table], ([key, row]) => {
      const { name, context, keywords, reading } = assess(row, state);
      const own = labelWords(ownerOf(state, belongsTo(row)));
      if (matches(name, context, key, keywords, own)) take(table, row, reading.tone);
    });
  }
  return { first: headed(state, [...byTone.values()].flat().slice(0, MOST_LISTED), group), count };
}

export interface NodeInFull {
  node: UpstreamNode;
  upstream: Upstream;
  /** Those that serve its config, each with its verdict on this node alone. */
  gateways: Gateway[];
}

// eslint-disable-next-line require-yield -- It is quick, and every question is asked alike.
function* node(state: State, { key }: Params["node"]): Steps<NodeInFull | null> {
  const row = state.nodes.get(key);
  const upstream = state.upstreams.get(row?.upstream ?? "");
  if (!row || !upstream) return null;
  const gateways = gatewaysOf(state.gateways, upstream.watch).map((gateway) => {
    const said = gateway.verdicts[key];
    return { ...gateway, verdicts: said ? { [key]: said } : {} };
  });
  return { node: row, upstream, gateways };
}
