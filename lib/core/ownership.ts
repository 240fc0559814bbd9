import { sourceOf, upstreamName } from "../kinds/upstream/upstream";
import { sourceOfWatch } from "../model/assessment";
import type { Labels } from "../model/labels";
import type { Place } from "../model/place";
import type { State } from "./state";

/** Whose something is. */
export interface Ownership {
  /** From the config and the watched objects. The nearest owner's value stands. */
  labels: Labels;
  /** Its `cluster`, `source` and `upstream`, by name, as far as it has them. */
  within: Labels;
  runbook?: string;
}

const nobody: Ownership = { labels: {}, within: {} };

/** Gives a function that finds the ownership of a row or a fault, by its id and where it is shown. */
export function ownershipIn(state: State): (subject: string, place: Place) => Ownership {
  const { sources = {}, clusters = {} } = state.run.owners ?? {};
  const [ofSources, ofClusters] = [sources, clusters].map((all) => new Map(Object.entries(all)));
  // Thousands of nodes may fail in one upstream.
  const ofUpstreams = new Map<string, Ownership>();

  function cluster(name: string): Ownership {
    const { karmada } = state.clusters.get(name) ?? {};
    const own = ofClusters?.get(karmada?.hub ?? name);
    return under({ ...nobody, ...own }, karmada?.labels, { cluster: name });
  }

  function source(name: string): Ownership {
    const [backed] = state.etcds.get(name)?.backs ?? [];
    const outer = backed === undefined ? nobody : cluster(backed);
    const { labels, runbook = outer.runbook } = ofSources?.get(name) ?? {};
    return { ...under(outer, labels, { source: name }), runbook };
  }

  function upstream(id: string): Ownership {
    const row = state.upstreams.get(id);
    const name = sourceOf(id);
    if (!row) return state.watches.has(name) ? source(name) : nobody;
    const known =
      ofUpstreams.get(id) ?? under(source(name), row.labels, { upstream: upstreamName(row) });
    ofUpstreams.set(id, known);
    return known;
  }

  return (subject, place) => {
    const own = state.objects.get(subject)?.labels;
    if (place.view === "upstreams") return upstream(subject.replace(/@[^@]*$/, ""));
    if (place.view === "clusters" && place.etcd !== undefined) return source(place.etcd);
    if (place.view === "clusters" && place.cluster !== undefined)
      return under(cluster(place.cluster), own);
    if (place.view !== "watches" || place.watch === undefined) return nobody;
    const name = sourceOfWatch(place.watch);
    return name === place.watch ? source(name) : under(cluster(name), own);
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

/** All that an alert is routed and silenced by. The nodes of an upstream share one copy. */
export function routingLabels(owner: Ownership): Labels {
  const labels = routed.get(owner) ?? { ...owner.labels, ...owner.within };
  routed.set(owner, labels);
  return labels;
}
