import { labelWords, ownerOf, routingLabels } from "../../core/ownership";
import type { State } from "../../core/state";
import { gatewaysOf, worstVerdict } from "../../kinds/gateway/assess";
import { readNode } from "../../kinds/node/assess";
import { nodesByUpstream, perMembers, type Members } from "../../kinds/node/by-upstream";
import { nodeKey, upstreamOf, type UpstreamNode } from "../../kinds/node/node";
import { assessUpstream } from "../../kinds/upstream/assess";
import { keywordsOf, upstreamName, type Upstream } from "../../kinds/upstream/upstream";
import type { Reading } from "../../model/assessment";
import { groupByLabel, hasLabels } from "../../model/labels";
import { capitalise, compareNames, formatNumber } from "../../util/format";
import { groupBy } from "../../util/group-by";
import { search, wordsOf } from "../../util/search";
import { stepThrough, type Steps } from "../../util/steps";
import { filterOf, LIST_ROWS, type NodeFilter } from "./asked";
import type { Params } from "./questions";

export interface HeadingRow extends Pick<Upstream, "id" | "name" | "unused"> {
  kind: "upstream";
  /** Set when it has no node, or no healthy one. */
  reading?: Reading;
  summary: string;
  isEmpty: boolean;
  configStale: boolean;
}

export interface NodeRow {
  id: string;
  kind: "node";
  node: UpstreamNode;
  /** The worst that its gateways say, how many say so, and of how many. */
  verdict?: { reading: Reading; count: number; of: number };
}

type ListRow = { id: string; kind: "group" } | HeadingRow | NodeRow;

/** A part of the list in which each upstream is followed by its nodes. */
export interface NodeList {
  /** How many nodes each filter would leave of the search. */
  counts: Record<NodeFilter, number>;
  /** The length of the whole list, and the place in it of the first of `rows`. */
  total: number;
  from: number;
  rows: ListRow[];
  /** The place of the node to `reveal`, if it is listed. */
  revealAt?: number;
  /** Those of the `held` rows that are not in `rows`, and still exist. */
  elsewhere: ListRow[];
}

/** An upstream and the nodes of it that are listed. */
interface Section {
  /** Set on the first of each group, when the list is grouped by a label. */
  title?: string;
  upstream: Upstream;
  listed: Members;
}

export function* nodeList(state: State, asked: Params["nodeList"]): Steps<NodeList> {
  const { q, show, labels, group, reveal, held = [] } = asked;
  const find = nodeFinder(state, q);
  const counts = { all: 0, down: 0, doubtful: 0, healthy: 0, unchecked: 0 };
  const unsorted: Section[] = [];
  const labelsOf = ({ id }: Upstream) => routingLabels(ownerOf(state, { upstream: id }));

  yield* stepThrough(yield* inListOrder(state.upstreams), (upstream) => {
    if (labels && !hasLabels(labelsOf(upstream), labels)) return;
    const { isNamed, nodes } = find(upstream);
    if (nodes.length > 0) {
      const filtered = byFilter(nodes);
      for (const [filter, { length }] of filtered) counts[filter] += length;
      const listed = show === "all" ? nodes : filtered.get(show);
      if (listed) unsorted.push({ upstream, listed });
    } else if (isNamed) {
      // With no nodes, it is counted and filtered as a row of its own.
      const filter = filterOf[assessUpstream(upstream, state).reading.tone];
      counts[filter] += 1;
      if (show === "all" || show === filter) unsorted.push({ upstream, listed: [] });
    }
  });
  counts.all = Object.values(counts).reduce((sum, count) => sum + count);
  const sections =
    group === undefined
      ? unsorted
      : groupByLabel(unsorted, group, ({ upstream }) => labelsOf(upstream), "value").flatMap(
          ({ title, items }) =>
            items.map((item, index) => (index === 0 ? { ...item, title } : item)),
        );
  const total = sections.reduce((sum, section) => sum + lengthOf(section), 0);

  // The list may have become shorter since it was scrolled.
  const from = asked.from < total ? asked.from : Math.max(0, total - LIST_ROWS);
  const rows = rowsFrom(from, sections, state);
  const inView = new Set(rows.map(({ id }) => id));
  const elsewhere = held.flatMap((id) => (inView.has(id) ? [] : (rowOf(id, state) ?? [])));
  const revealAt = reveal === undefined ? undefined : placeOf(reveal, sections);
  return { counts, total, from, rows, revealAt, elsewhere };
}

/** Gives a function that finds the nodes of an upstream that have every word, and whether it has them all itself. */
export function nodeFinder(state: State, query: string) {
  const lists = nodesByUpstream(state.nodes);
  const words = wordsOf(query).map((word) => ({ has: search(word), isKey: word.includes("@") }));
  return (upstream: Upstream): { isNamed: boolean; nodes: Members } => {
    const members = lists.get(upstream.id) ?? [];
    const missing = words.filter(
      ({ has }) =>
        !has(keywordsOf(upstream), labelWords(ownerOf(state, { upstream: upstream.id }))),
    );
    if (missing.length === 0) return { isNamed: true, nodes: members };
    // Most searches are in no address, and to learn that need not read each node.
    const isLikely = missing.every(({ has, isKey }) => isKey || has(addressesOf(members)));
    const isFound = (node: UpstreamNode) =>
      missing.every(({ has, isKey }) => has(isKey ? nodeKey(node) : node.address));
    return { isNamed: false, nodes: isLikely ? members.filter(isFound) : [] };
  };
}

const addressesOf = perMembers((nodes) => nodes.map(({ address }) => address).join("\n"));
const byFilter = perMembers((nodes) => groupBy(nodes, (node) => filterOf[readNode(node).tone]));

const orders = new WeakMap<State["upstreams"], Upstream[]>();
const lastPlace = new WeakMap<Upstream, number>();

/** By name and address, never by health, so that a failure moves no row. */
function* inListOrder(upstreams: State["upstreams"]): Steps<Upstream[]> {
  const known = orders.get(upstreams);
  if (known) return known;
  // Names are slow to compare, and a list that is nearly in order needs few comparisons.
  const order = Array.from(upstreams.values(), (row) => ({ row, was: lastPlace.get(row) ?? -1 }))
    .sort((a, b) => a.was - b.was)
    .map(({ row }) => row);
  yield;
  order.sort((a, b) => compareNames(upstreamName(a), upstreamName(b)) || compareNames(a.id, b.id));
  order.forEach((upstream, place) => lastPlace.set(upstream, place));
  orders.set(upstreams, order);
  return order;
}

const addressOrders = new WeakMap<Upstream, string[]>();

/** Only the upstreams in view have their nodes put in order. */
function byAddress({ upstream, listed }: Section): UpstreamNode[] {
  const order = addressOrders.get(upstream) ?? upstream.addresses.toSorted(compareNames);
  addressOrders.set(upstream, order);
  const nodes = new Map(listed.map((node) => [node.address, node]));
  return order.flatMap((address) => nodes.get(address) ?? []);
}

function lengthOf({ title, listed }: Section): number {
  return (title === undefined ? 1 : 2) + listed.length;
}

function rowsFrom(from: number, sections: Section[], state: State): ListRow[] {
  const rows: ListRow[] = [];
  let skip = from;
  for (const section of sections) {
    if (rows.length >= LIST_ROWS) break;
    if (skip < lengthOf(section)) {
      const { title, upstream } = section;
      const headings: ListRow[] = [headingOf(upstream, state)];
      if (title !== undefined) headings.unshift({ id: title, kind: "group" });
      const first = Math.max(0, skip - headings.length);
      const nodes = byAddress(section).slice(first, first + LIST_ROWS);
      rows.push(...headings.slice(skip), ...nodes.map((node) => nodeRowOf(node, state)));
    }
    skip = Math.max(0, skip - lengthOf(section));
  }
  return rows.slice(0, LIST_ROWS);
}

function placeOf(key: string, sections: Section[]): number | undefined {
  const id = upstreamOf(key);
  let place = 0;
  for (const section of sections) {
    if (section.upstream.id === id) {
      const index = byAddress(section).findIndex((node) => nodeKey(node) === key);
      return index < 0 ? undefined : place + lengthOf(section) - section.listed.length + index;
    }
    place += lengthOf(section);
  }
  return undefined;
}

function rowOf(id: string, state: State): ListRow | undefined {
  const [node, upstream] = [state.nodes.get(id), state.upstreams.get(id)];
  return node ? nodeRowOf(node, state) : upstream && headingOf(upstream, state);
}

function nodeRowOf(node: UpstreamNode, { gateways, upstreams }: State): NodeRow {
  const id = nodeKey(node);
  const own = gatewaysOf(gateways, upstreams.get(node.upstream)?.watch);
  const worst = worstVerdict(own, id);
  return { id, kind: "node", node, verdict: worst && { ...worst, of: own.length } };
}

function headingOf(upstream: Upstream, state: State): HeadingRow {
  const { id, name, unused } = upstream;
  const members = nodesByUpstream(state.nodes).get(id) ?? [];
  const { reading, reason, faults } = assessUpstream(upstream, state);
  const isEmpty = members.length === 0;
  const isOut = faults.some(({ kind }) => kind === "upstream_down");
  return {
    ...{ id, kind: "upstream", name, unused, isEmpty },
    reading: isEmpty || isOut ? reading : undefined,
    summary: isEmpty ? capitalise(reason) : summarise(members),
    configStale: members[0]?.configStale ?? false,
  };
}

function summarise(members: Members): string {
  if (members.every(({ status }) => status === "unchecked")) return "Not probed";
  const healthy = members.filter((node) => readNode(node).tone === "ok").length;
  return `${formatNumber(healthy)} of ${formatNumber(members.length)} healthy`;
}
