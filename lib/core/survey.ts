import { assessNode, readNode } from "../kinds/node/assess";
import { nodesByUpstream, type Members } from "../kinds/node/by-upstream";
import { runKind } from "../kinds/run/kind";
import type { Upstream } from "../kinds/upstream/upstream";
import {
  countsAsUp,
  objectsOf,
  compareTones,
  type Assessment,
  type Reading,
  type Unchecked,
} from "../model/assessment";
import type { Belonging } from "../model/labels";
import { plural, uncapitalise } from "../util/format";
import { stepThrough, type Steps } from "../util/steps";
import { ownerOf } from "./ownership";
import type { FoundFault } from "./problems";
import { kindOf, tableNames, type AnyRow, type State, type TableName } from "./state";

/** What the assessments of all rows come to. */
export interface Survey {
  faults: FoundFault[];
  unchecked: Unchecked[];
  covered: string[];
  /** What is in an expected passing state: "cluster prod is draining". */
  passing: string[];
  tallies: Record<TableName, Tally>;
}

/** How a table's rows stand. */
export interface Tally {
  total: number;
  up: number;
  /** Worst first. */
  readings: (Reading & { count: number })[];
}

/** Assesses the rows of `part`, each in the light of the whole state. */
export function* surveyOf(state: State, part: State): Steps<Survey> {
  const tallies = {} as Survey["tallies"];
  const survey: Survey = { faults: [], unchecked: [], covered: [], passing: [], tallies };
  function take(assessment: Assessment, belonging: Belonging): void {
    const { name, place, faults, unchecked = [] } = assessment;
    for (const fault of faults) {
      const owner = ownerOf(state, belonging);
      survey.faults.push({ name, place, objects: objectsOf(assessment), owner, ...fault });
    }
    for (const each of unchecked) survey.unchecked.push(each);
  }
  take(runKind.assess(state.run, state), {});
  for (const table of tableNames.toReversed()) {
    const { belongsTo, counted, nouns } = kindOf(table);
    const { notable, total, up, ...assessed } = yield* assessTable(table, part, state);
    const readings = [...assessed.readings.values()].sort((a, b) => compareTones(a.tone, b.tone));
    const healthy = readings.reduce((sum, each) => sum + (each.tone === "ok" ? each.count : 0), 0);
    yield* stepThrough(notable, ({ row, assessment }) => {
      const { name, reading } = assessment;
      take(assessment, belongsTo(row));
      if (counted && reading.tone === "busy") {
        survey.passing.push(`${nouns[0]} ${name} is ${uncapitalise(reading.label)}`);
      }
    });
    if (counted && healthy > 0) survey.covered.push(plural(healthy, ...nouns));
    tallies[table] = { total, up, readings };
  }
  return survey;
}

interface Assessed {
  /** Those with something to tell. */
  notable: { row: AnyRow; assessment: Assessment }[];
  total: number;
  up: number;
  /** By label. */
  readings: Map<string, Reading & { count: number }>;
}

const noneAssessed = (): Assessed => ({ notable: [], total: 0, up: 0, readings: new Map() });

function count({ readings }: Assessed, reading: Reading, more: number): void {
  const entry = readings.get(reading.label);
  if (entry) entry.count += more;
  else readings.set(reading.label, { ...reading, count: more });
}

function add(all: Assessed, row: AnyRow, assessment: Assessment): void {
  const { reading, faults, unchecked = [] } = assessment;
  if (faults.length + unchecked.length > 0 || reading.tone === "busy") {
    all.notable.push({ row, assessment });
  }
  all.total += 1;
  all.up += Number(countsAsUp(assessment));
  count(all, reading, 1);
}

function* assessTable(table: TableName, part: State, state: State): Steps<Assessed> {
  if (table === "nodes") return yield* assessNodes(part, state);
  const { assess } = kindOf(table);
  const all = noneAssessed();
  yield* stepThrough<AnyRow>(part[table].values(), (row) => add(all, row, assess(row, state)));
  return all;
}

const assessedLists = new WeakMap<Members, Assessed & { of: Upstream | undefined }>();

/** A node's assessment depends on its row and its upstream's, so only what has changed is read. */
function* assessNodes(part: State, state: State): Steps<Assessed> {
  const all = noneAssessed();
  for (const [id, members] of nodesByUpstream(state.nodes)) {
    if (part !== state && !part.upstreams.has(id)) continue;
    const upstream = state.upstreams.get(id);
    let own = assessedLists.get(members);
    if (!own || own.of !== upstream) {
      const list = (own = { ...noneAssessed(), of: upstream });
      yield* stepThrough(members, (node) => {
        // A healthy node has nothing to tell, and its words are not worth making 50,000 times.
        const reading = readNode(node);
        if (reading.tone !== "ok") {
          add(list, node, assessNode(node, state));
          return;
        }
        list.total += 1;
        list.up += 1;
        count(list, reading, 1);
      });
      assessedLists.set(members, own);
      yield;
    }
    for (const each of own.notable) all.notable.push(each);
    all.total += own.total;
    all.up += own.up;
    for (const reading of own.readings.values()) count(all, reading, reading.count);
  }
  return all;
}
