import { upstreamOf } from "../kinds/node/node";
import { sourceOf, upstreamName } from "../kinds/upstream/upstream";
import { sourceOfWatch } from "../model/assessment";
import { commonLabels, formatLabels, type Belonging, type Labels } from "../model/labels";
import type { Place } from "../model/place";
import { groupBy } from "../util/group-by";
import { kindOf, type State, type TableName } from "./state";

/** Whose something is. */
export interface Ownership {
  /** From the config and the watched objects. The nearest owner's value stands. */
  labels: Labels;
  /** Its `cluster`, `source` and `upstream`, by name, as far as it has them. */
  within: Labels;
  runbook?: string;
}

const nobody: Ownership = { labels: {}, within: {} };

const finders = new WeakMap<State, (belonging: Belonging) => Ownership>();

export function ownerOf(state: State, belonging: Belonging): Ownership {
  const find = finders.get(state) ?? finderIn(state);
  finders.set(state, find);
  return find(belonging);
}

/** The ownership of the row with that key. */
export function ownerOfRow(state: State, table: TableName, key: string): Ownership {
  const row = state[table].get(key);
  return row ? ownerOf(state, kindOf(table).belongsTo(row)) : nobody;
}

/** What a place shows, for an event, whose row may be gone. */
export function shownAt(place: Place | undefined): Belonging {
  if (place?.view === "upstreams")
    return { upstream: place.node ? upstreamOf(place.node) : place.q };
  if (place?.view === "clusters") return { cluster: place.cluster, source: place.etcd };
  return place?.view === "watches" ? { watch: place.watch } : {};
}

function finderIn(state: State): (belonging: Belonging) => Ownership {
  const { sources = {}, clusters = {}, runbooks = {} } = state.run.owners ?? {};
  const ofSources = new Map(Object.entries(sources));
  const ofClusters = new Map(Object.entries(clusters));

  const cluster = remembered((name) => {
    const { karmada } = state.clusters.get(name) ?? {};
    const { labels = {}, runbook } = ofClusters.get(karmada?.hub ?? name) ?? {};
    return under({ labels, within: {}, runbook }, karmada?.labels, { cluster: name });
  });

  const source = remembered((name) => {
    const [backed] = state.etcds.get(name)?.backs ?? [];
    const outer = backed === undefined ? nobody : cluster(backed);
    const { labels, runbook = outer.runbook } = ofSources.get(name) ?? {};
    return { ...under(outer, labels, { source: name }), runbook };
  });

  const upstream = remembered((id) => {
    const row = state.upstreams.get(id);
    const name = sourceOf(id);
    if (!row) return state.watches.has(name) ? source(name) : nobody;
    const owner = under(source(name), row.labels, { upstream: upstreamName(row) });
    return { ...owner, runbook: runbooks[id] ?? owner.runbook };
  });

  let byAddress: Map<string, { upstream: string }[]> | undefined;
  function nodes(addresses: readonly string[]): Ownership {
    const index = (byAddress ??= groupBy([...state.nodes.values()], ({ address }) => address));
    const all = addresses
      .flatMap((each) => index.get(each) ?? [])
      .map((node) => upstream(node.upstream));
    return {
      labels: commonLabels(all.map(({ labels }) => labels)),
      within: commonLabels(all.map(({ within }) => within)),
      runbook: all[0]?.runbook,
    };
  }

  function watch(id: string): Ownership {
    const name = sourceOfWatch(id);
    return name === id ? source(name) : cluster(name);
  }

  function inherited(of: Belonging): Ownership {
    if (of.upstream !== undefined) return upstream(of.upstream);
    if (of.addresses !== undefined) return nodes(of.addresses);
    if (of.watch !== undefined) return watch(of.watch);
    if (of.cluster !== undefined) return cluster(of.cluster);
    return of.source === undefined ? nobody : source(of.source);
  }

  return (of) => (of.labels ? under(inherited(of), of.labels) : inherited(of));
}

/** Thousands of rows may have one owner. */
function remembered(find: (name: string) => Ownership): (name: string) => Ownership {
  const known = new Map<string, Ownership>();
  return (name) => {
    const owner = known.get(name) ?? find(name);
    known.set(name, owner);
    return owner;
  };
}

function under(outer: Ownership, labels?: Labels, within?: Labels): Ownership {
  return {
    ...outer,
    labels: { ...outer.labels, ...labels },
    within: { ...outer.within, ...within },
  };
}

const routed = new WeakMap<Ownership, Labels>();

/** All that a thing is selected by, and its alert routed and silenced. The nodes of an upstream share one copy. */
export function routingLabels(owner: Ownership): Labels {
  const labels = routed.get(owner) ?? { ...owner.labels, ...owner.within };
  routed.set(owner, labels);
  return labels;
}

const words = new WeakMap<Ownership, string>();

/** Its labels as a search finds them: `team=pay`. */
export function labelWords(owner: Ownership): string {
  const text = words.get(owner) ?? formatLabels(owner.labels);
  words.set(owner, text);
  return text;
}
