import { groupBy } from "@/lib/util/group-by";
import type { UpstreamNode } from "./node";

type Nodes = ReadonlyMap<string, UpstreamNode>;
export type Members = readonly UpstreamNode[];
type Grouped = ReadonlyMap<string, Members>;

const grouped = new WeakMap<object, Grouped>();
/** The table that was grouped last, which the next is nearly always much like. */
let last: { rows: UpstreamNode[]; groups: Grouped } = { rows: [], groups: new Map() };

/**
 * The nodes of each upstream. A list stays the same object until one of its nodes changes, so what
 * is derived from it can be kept. Rows that have not changed are compared, and not read: to read
 * 50,000 takes tens of milliseconds.
 */
export function nodesByUpstream(nodes: Nodes): Grouped {
  const known = grouped.get(nodes);
  if (known) return known;
  const rows = [...nodes.values()];
  last = { rows, groups: amended(rows) ?? regrouped(rows) };
  grouped.set(nodes, last.groups);
  return last.groups;
}

/** An upstream's list, if this table has been grouped already. */
export function knownMembers(nodes: object, upstream: string): Members | undefined {
  return grouped.get(nodes)?.get(upstream);
}

/** Nothing, if nodes have come or gone. */
function amended(rows: UpstreamNode[]): Grouped | undefined {
  if (rows.length !== last.rows.length) return undefined;
  const successors = new Map<UpstreamNode, UpstreamNode>();
  const touched = new Set<string>();
  for (const [index, row] of rows.entries()) {
    const was = last.rows[index];
    if (was === row) continue;
    if (was?.upstream !== row.upstream) return undefined;
    successors.set(was, row);
    touched.add(row.upstream);
  }
  const groups = new Map(last.groups);
  for (const id of touched) {
    groups.set(id, groups.get(id)?.map((was) => successors.get(was) ?? was) ?? []);
  }
  return groups;
}

function regrouped(rows: UpstreamNode[]): Grouped {
  const groups: Map<string, Members> = groupBy(rows, ({ upstream }) => upstream);
  for (const [id, members] of groups) {
    const was = last.groups.get(id);
    const isSame = was?.length === members.length && was.every((row, n) => row === members[n]);
    if (isSame) groups.set(id, was);
  }
  return groups;
}

/** Remembers what `derive` makes of a list of `nodesByUpstream`. */
export function perMembers<Value>(derive: (members: Members) => Value) {
  const memory = new WeakMap<Members, Value>();
  return (members: Members): Value => {
    const value = memory.get(members) ?? derive(members);
    memory.set(members, value);
    return value;
  };
}
