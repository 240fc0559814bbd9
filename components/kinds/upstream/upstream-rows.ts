import { labelWords, ownerOf, routingLabels } from "@/lib/core/ownership";
import type { State } from "@/lib/core/state";
import { readNode } from "@/lib/kinds/node/assess";
import { nodeKey, type UpstreamNode } from "@/lib/kinds/node/node";
import { assessUpstream } from "@/lib/kinds/upstream/assess";
import {
  keywordsOf,
  perUpstream,
  upstreamName,
  type Upstream,
} from "@/lib/kinds/upstream/upstream";
import type { Tone } from "@/lib/model/assessment";
import { groupByLabel, hasLabels, type Labels } from "@/lib/model/labels";
import { compareNames } from "@/lib/util/format";
import { search } from "@/lib/util/search";

export type NodeFilter = "all" | "down" | "doubtful" | "healthy" | "unchecked";

const filterOf: Record<Tone, NodeFilter> = {
  bad: "down",
  warn: "doubtful",
  stale: "doubtful",
  unknown: "doubtful",
  busy: "doubtful",
  off: "unchecked",
  ok: "healthy",
};

export type UpstreamRow =
  | { id: string; kind: "group" }
  | { id: string; kind: "upstream"; upstream: Upstream; members: UpstreamNode[] }
  | { id: string; kind: "node"; node: UpstreamNode };

/** By name and address, never by health, so that a failure moves no row. */
export function inListOrder(upstreams: State["upstreams"]): Upstream[] {
  return [...upstreams.values()]
    .map((upstream) => ({ ...upstream, addresses: upstream.addresses.toSorted(compareNames) }))
    .sort((a, b) => compareNames(upstreamName(a), upstreamName(b)) || compareNames(a.id, b.id));
}

const rowsOf = perUpstream((upstream, members) => {
  const { id } = upstream;
  return {
    about: keywordsOf(upstream),
    heading: { id, kind: "upstream" as const, upstream, members },
    members: members.map((node) => ({ id: nodeKey(node), kind: "node" as const, node })),
  };
});

export interface ListFilter {
  query: string;
  show: NodeFilter;
  selector?: Labels;
  /** The label to group by. */
  group?: string;
}

/** Each upstream and then its nodes, and how many nodes each filter would leave of the search. */
export function upstreamRows(
  upstreams: readonly Upstream[],
  state: State,
  { query, show, selector, group }: ListFilter,
): { rows: UpstreamRow[]; counts: Record<NodeFilter, number> } {
  const { nodes } = state;
  const matches = search(query);
  const counts = { all: 0, down: 0, doubtful: 0, healthy: 0, unchecked: 0 };
  const labelsOf = ({ id }: Upstream) => routingLabels(ownerOf(state, { upstream: id }));

  function listed(upstream: Upstream): UpstreamRow[] {
    const { about, heading, members } = rowsOf(upstream, nodes);
    const labels = query === "" ? "" : labelWords(ownerOf(state, { upstream: upstream.id }));
    const shown: UpstreamRow[] = [];
    for (const row of members) {
      if (!matches(about, labels, row.node.address)) continue;
      const filter = filterOf[readNode(row.node).tone];
      counts.all += 1;
      counts[filter] += 1;
      if (show === "all" || show === filter) shown.push(row);
    }
    if (members.length > 0 || !matches(about, labels))
      return shown.length > 0 ? [heading, ...shown] : [];

    // With no nodes, it is counted and filtered as a row of its own.
    const filter = filterOf[assessUpstream(upstream, { nodes, at: "" }).reading.tone];
    counts.all += 1;
    counts[filter] += 1;
    return show === "all" || show === filter ? [heading] : [];
  }

  const selected = selector
    ? upstreams.filter((each) => hasLabels(labelsOf(each), selector))
    : upstreams;
  if (group === undefined) return { rows: selected.flatMap(listed), counts };
  const rows = groupByLabel(selected, group, labelsOf, "value").flatMap(
    ({ title, items }): UpstreamRow[] => {
      const under = items.flatMap(listed);
      return under.length > 0 ? [{ id: title, kind: "group" }, ...under] : [];
    },
  );
  return { rows, counts };
}
