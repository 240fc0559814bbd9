import { assessCluster } from "../kinds/cluster/assess";
import { assessEtcd } from "../kinds/etcd/assess";
import { compareTones, sourceOfWatch, type Assessment } from "../model/assessment";
import type { Place } from "../model/place";
import { compareNames, plural, uncapitalise } from "../util/format";
import { groupBy } from "../util/group-by";
import { healthOf, type Subject, type WholeState } from "./health";
import { chainOf, groupProblems, titleOf, type Problem, type ProblemGroup } from "./problems";
import type { State } from "./state";

/** A cluster or an etcd, read together with all that is wrong inside it. */
export interface Whole extends Subject {
  table: "clusters" | "etcds";
  /** What its own standing does not already tell, with the causes and effects of that. */
  groups: ProblemGroup[];
}

/** Every cluster and every etcd, worst first. One that is Ready over a dead part is not green. */
export function fleetOf(state: WholeState): Whole[] {
  const { problems } = healthOf(state);
  const byId = new Map(problems.map((problem) => [problem.id, problem]));
  const owned = problems.flatMap((problem) =>
    ownersOf(problem.place, state).map((owner) => ({ owner, problem })),
  );
  const inside = groupBy(owned, ({ owner }) => owner);
  const followers = problems
    .filter(({ explainedBy }) => explainedBy !== undefined)
    .flatMap((problem) => chainOf(problem.id, byId).map((cause) => ({ cause, problem })));
  const effects = groupBy(followers, ({ cause }) => cause);

  function whole(table: Whole["table"], own: Assessment, told: string[]): Whole {
    const its = inside.get(`${table} ${own.name}`)?.map(({ problem }) => problem) ?? [];
    const related = its.flatMap(({ id }): Problem[] => [
      ...chainOf(id, byId).flatMap((cause) => byId.get(cause) ?? []),
      ...(effects.get(id)?.map(({ problem }) => problem) ?? []),
    ]);
    const groups = groupProblems([...new Set(related)]).filter(
      ({ problems, explained }) =>
        explained.length > 0 || problems.some(({ detail }) => !told.includes(detail)),
    );
    return { ...own, ...standingOver(own, groups), table, key: own.name, groups };
  }

  const clusters = [...state.clusters.values()].map(assessCluster).map(({ others, ...own }) => {
    const told = [own, ...others].map(({ reason }) => reason);
    return whole("clusters", { ...own, reason: told.join("; ") }, told);
  });
  const etcds = [...state.etcds.values()]
    .map(assessEtcd)
    .map((own) => whole("etcds", own, [own.reason]));
  return [...clusters, ...etcds].sort(
    (a, b) =>
      compareTones(a.reading.tone, b.reading.tone) ||
      compareNames(a.table, b.table) ||
      compareNames(a.name, b.name),
  );
}

/** Its own word stays, and takes the tone of anything worse that is inside it. */
function standingOver({ reading, reason }: Assessment, groups: ProblemGroup[]) {
  const [worst] = groups;
  const isWorse = worst && reading.tone !== "stale" && compareTones(worst.tone, reading.tone) < 0;
  if (!isWorse) return { reading, reason };
  const count = groups.reduce((sum, { problems }) => sum + problems.length, 0);
  return {
    reading: { tone: worst.tone, label: `${reading.label}, ${plural(count, "problem")}` },
    reason: groups.map(({ problems }) => uncapitalise(titleOf(problems))).join("; "),
  };
}

/** Trouble with a watch itself is not the cluster's, but what the watch shows of an object is. */
function ownersOf(place: Place, { etcds }: State): string[] {
  if (place.view === "watches" && place.watch !== undefined && place.object !== undefined) {
    return [`clusters ${sourceOfWatch(place.watch)}`];
  }
  if (place.view !== "clusters") return [];
  if (place.etcd === undefined) return [`clusters ${place.cluster ?? ""}`];
  const backs = etcds.get(place.etcd)?.backs ?? [];
  return [`etcds ${place.etcd}`, ...backs.map((cluster) => `clusters ${cluster}`)];
}
