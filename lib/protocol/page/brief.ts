import { summarise, type Problem, type ProblemGroup } from "../../core/problems";

const MOST_UNDER = 20;
const MOST_AFFECTED = 5;

/** The first few of a list that may be long, and its length. */
export interface Some<Item> {
  first: Item[];
  count: number;
}

export function some<Item, Told>(
  all: readonly Item[],
  most: number,
  tell: (item: Item) => Told,
): Some<Told> {
  return { first: all.slice(0, most).map(tell), count: all.length };
}

/** A row, with the title of its group when the list is grouped by a label. */
export type Headed<Row> = Row & { heading?: string };

export type ProblemBrief = Omit<Problem, "affects"> & { affects: Some<Problem["affects"][number]> };

/** As much of a group as its row shows, however many problems it holds. */
export interface GroupBrief {
  id: string;
  /** All of them, told as one. */
  problem: ProblemBrief;
  /** Empty for a group of one. */
  each: Some<ProblemBrief>;
  parts: Some<ProblemBrief>;
  explained: Some<ProblemBrief>;
}

export function briefOf({ id, problems, parts, explained }: ProblemGroup): GroupBrief {
  const own = summarise(problems);
  // A cause hurts the routes that its effects do.
  const felt = explained.flatMap(({ redundant, affects }) => (redundant ? [] : affects));
  const affects = [...new Map(felt.map((each) => [each.upstream, each])).values()];
  const under = (all: Problem[]) =>
    some(all, MOST_UNDER, (problem) => shorten({ ...problem, objects: [] }));
  return {
    id,
    problem: shorten(own.affects.length > 0 ? own : { ...own, affects }),
    each: under(problems.length > 1 ? problems : []),
    parts: under(parts),
    explained: under(explained),
  };
}

function shorten(problem: Problem): ProblemBrief {
  return { ...problem, affects: some(problem.affects, MOST_AFFECTED, (each) => each) };
}
