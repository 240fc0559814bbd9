import { runKind } from "../kinds/run/kind";
import {
  countsAsUp,
  objectsOf,
  tally,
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
    const { notable, healthy, tally } = yield* assessTable(table, part[table], state);
    yield* stepThrough(notable, ({ row, assessment }) => {
      const { name, reading } = assessment;
      take(assessment, belongsTo(row));
      if (counted && reading.tone === "busy") {
        survey.passing.push(`${nouns[0]} ${name} is ${uncapitalise(reading.label)}`);
      }
    });
    if (counted && healthy > 0) survey.covered.push(plural(healthy, ...nouns));
    tallies[table] = tally;
  }
  return survey;
}

interface AssessedTable {
  /** Those with something to tell. */
  notable: { row: AnyRow; assessment: Assessment }[];
  healthy: number;
  tally: Tally;
}

/** A node's assessment depends on its row alone, so the largest table is read only when it changes. */
const assessedNodes = new WeakMap<object, AssessedTable>();

function* assessTable(
  table: TableName,
  rows: ReadonlyMap<string, AnyRow>,
  state: State,
): Steps<AssessedTable> {
  const known = assessedNodes.get(rows);
  if (known) return known;
  const { assess } = kindOf(table);
  const notable: AssessedTable["notable"] = [];
  const readings: Reading[] = [];
  let [healthy, up] = [0, 0];
  yield* stepThrough(rows.values(), (row) => {
    const assessment = assess(row, state);
    const { reading, faults, unchecked = [] } = assessment;
    if (faults.length + unchecked.length > 0 || reading.tone === "busy") {
      notable.push({ row, assessment });
    }
    if (reading.tone === "ok") healthy += 1;
    if (countsAsUp(assessment)) up += 1;
    readings.push(reading);
  });
  const assessed = { notable, healthy, tally: { total: rows.size, up, readings: tally(readings) } };
  if (table === "nodes") assessedNodes.set(rows, assessed);
  return assessed;
}
