import type { EventOf } from "@/lib/core/events";
import { isBefore } from "@/lib/util/revision";
import type { SourceKind, Version, WatchHistory, Write } from "../history";

type Changed = EventOf<"object.changed">;
type Resynced = EventOf<"watch.resynced">;

const CAUSE: Record<SourceKind, Resynced["cause"]> = { etcd: "compacted", kubernetes: "expired" };

/**
 * Promise 1. Every write is recorded once and in order, unless it lies in the range of a resync
 * that the source forced and that made the state right.
 */
export function checkChanges(watch: WatchHistory): string[] {
  const { writes, events } = watch;
  const places = new Map(writes.map((write, place) => [describe(write), place]));
  const violations: string[] = [];
  const seen = new Set<number>();
  let inferred: Changed[] = [];
  /** The place in the writer's log of the next change that is due. */
  let next: number | undefined;

  function skipTo(place: number) {
    const [first, ...others] = writes.slice(next, place);
    if (first) violations.push(`${describe(first)} is missing${andMore(others.length)}`);
    next = place;
  }

  function streamed(event: Changed) {
    const what = describe(event);
    const place = places.get(what);
    if (inferred.length > 0) violations.push(`${what} comes in the middle of a resync`);
    if (place === undefined) violations.push(`${what} was never written`);
    else if (next === undefined) violations.push(`${what} comes before the first list`);
    else if (seen.has(place)) violations.push(`${what} is recorded twice`);
    else if (place < next) violations.push(`${what} is out of order`);
    else {
      skipTo(place);
      next = place + 1;
    }
    if (place !== undefined) seen.add(place);
  }

  function resynced(event: Resynced) {
    const start = countUpTo(writes, event.from);
    const faults = checkResync(watch, event, inferred);
    if (start < (next ?? 0)) faults.push("calls changes unseen that were already recorded");
    else skipTo(start);
    violations.push(...faults.map((fault) => `the resync (${event.from}, ${event.to}] ${fault}`));
    next = countUpTo(writes, event.to);
    inferred = [];
  }

  function listed({ revision, objects }: EventOf<"watch.listed">) {
    if (next !== undefined) violations.push(`the list at ${revision} is not recorded as a resync`);
    const { size } = stateAt(writes, revision);
    if (objects !== size) violations.push(`the first list has ${objects} objects, not ${size}`);
    next = countUpTo(writes, revision);
  }

  for (const event of events) {
    if (event.type === "watch.listed") listed(event);
    if (event.type === "watch.resynced") resynced(event);
    if (event.type !== "object.changed") continue;
    if (event.inferred) inferred.push(event);
    else streamed(event);
  }
  if (events.some(({ type }) => type === "watch.listed")) skipTo(writes.length);
  else violations.push("there is no first list");
  if (inferred[0]) violations.push(`${describe(inferred[0])} is inferred, but no resync follows`);

  return [
    ...violations,
    ...compare("Watchglass", watch.served, watch.stored),
    // Not Watchglass's fault, but a log that is wrong would make the rest mean nothing.
    ...compare("the writer's log", [...fold(writes).values()], watch.stored),
  ];
}

function checkResync(watch: WatchHistory, resync: Resynced, inferred: Changed[]): string[] {
  const faults: string[] = [];
  const wasForced = watch.losses.some(
    ({ at, revision }) => at <= Date.parse(resync.at) && isBefore(resync.from, revision),
  );
  if (!wasForced) faults.push(`was not needed: the source had the history (${resync.detail})`);
  if (resync.cause !== CAUSE[watch.kind]) faults.push(`gives the cause as ${resync.cause}`);
  if (isBefore(resync.to, resync.from)) faults.push("runs backwards");

  for (const change of ["added", "modified", "deleted"] as const) {
    const found = inferred.filter((event) => event.change === change).length;
    if (found !== resync[change]) faults.push(`counts ${resync[change]} ${change}, not ${found}`);
  }
  for (const event of inferred) {
    const isInside = isBefore(resync.from, event.revision) && !isBefore(resync.to, event.revision);
    if (!isInside) faults.push(`has ${describe(event)} outside its range`);
  }

  const before = stateAt(watch.writes, resync.from);
  const after = stateAt(watch.writes, resync.to);
  for (const key of new Set([...before.keys(), ...after.keys(), ...inferred.map((e) => e.key)])) {
    const due = netChanges(before.get(key), after.get(key)).join(", ") || "nothing";
    const own = inferred.filter((event) => event.key === key);
    const found = own.map(netChange).join(", ") || "nothing";
    if (found !== due) faults.push(`infers ${found} for ${key}, and not ${due}`);
  }
  return faults;
}

interface Held extends Version {
  createdAt: string;
}

/** What two lists can tell of a key. They cannot tell when it was deleted. */
function netChanges(before: Held | undefined, after: Held | undefined): string[] {
  if (!after) return before ? ["deleted"] : [];
  if (!before) return [`added at ${after.revision}`];
  if (before.createdAt !== after.createdAt) return ["deleted", `added at ${after.revision}`];
  return before.revision === after.revision ? [] : [`modified at ${after.revision}`];
}

function netChange({ change, revision }: Write): string {
  return change === "deleted" ? change : `${change} at ${revision}`;
}

function stateAt(writes: Write[], revision: string): Map<string, Held> {
  return fold(writes.slice(0, countUpTo(writes, revision)));
}

function fold(writes: Write[]): Map<string, Held> {
  const state = new Map<string, Held>();
  for (const { key, revision, change } of writes) {
    if (change === "deleted") state.delete(key);
    else state.set(key, { key, revision, createdAt: state.get(key)?.createdAt ?? revision });
  }
  return state;
}

function countUpTo(writes: Write[], revision: string): number {
  return writes.findLastIndex((write) => !isBefore(revision, write.revision)) + 1;
}

function compare(holder: string, held: Version[], stored: Version[]): string[] {
  const at = (versions: Version[], key: string) =>
    versions.flatMap((version) => (version.key === key ? [version.revision] : [])).join(" and ") ||
    "no revision";
  return [...new Set([...held, ...stored].map(({ key }) => key))]
    .filter((key) => at(held, key) !== at(stored, key))
    .map(
      (key) => `${holder} ends with ${key} at ${at(held, key)}, the store at ${at(stored, key)}`,
    );
}

function describe({ key, change, revision }: Write): string {
  return `"${key} ${change} at ${revision}"`;
}

function andMore(count: number): string {
  return count > 0 ? `, with ${count} more after it` : "";
}
