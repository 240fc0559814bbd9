import type { Draft } from "@/lib/core/state";
import { staleReading, type Reading } from "@/lib/model/assessment";
import { redactError, type CardScope } from "@/lib/model/card";
import { oneOf, type Kind, type Sample } from "@/lib/model/kind";
import { extend, type Trail } from "@/lib/model/trail";
import { assessCluster, clusterAlerts, karmadaReadings, probeReason, readProbes } from "./assess";
import { LEASES_WATCH, mapBuiltIns } from "./built-in";
import { WRITES_FAILING } from "./control-plane";
import {
  clusterEvents,
  clusterPlace,
  clusterRow,
  readiness,
  redactAnswer,
  redactReason,
  type Cluster,
  type NodeReadiness,
} from "./cluster";
import { disagreement, elapseCluster, karmadaSays, settle, unwatchedOf } from "./settle";

const NO_RESULT = "no result yet";

export const clusterKind: Kind<Cluster, typeof clusterEvents> = {
  nouns: ["cluster", "clusters"],
  counted: true,
  row: clusterRow,
  keyOf: ({ name }) => name,
  belongsTo: ({ name }) => ({ cluster: name }),
  events: clusterEvents,
  apply: {
    "cluster.configured": ({ seq, at, type, cluster: name, server, ...spec }, draft) => {
      const before = draft.clusters.get(name);
      const cluster: Cluster = {
        name,
        ready: "Unknown",
        failedChecks: [],
        reason: NO_RESULT,
        since: at,
        observedSince: at,
        observedAt: null,
        stale: false,
        readyTrail: [],
        observedTrail: [],
        ...before,
        // The verdict is about the address that the cluster had before.
        ...(before?.observed && before.server !== server && goneStale(before, at)),
        ...(before?.server !== server && { reached: undefined }),
        ...(server !== undefined && before?.server !== server && { version: undefined }),
        secretMissing: undefined,
        server,
        ...spec,
        unwatched: unwatchedOf(name, draft),
      };
      draft.clusters.set(name, settle(cluster, at, draft));
    },
    "cluster.removed": ({ cluster }, { clusters }) => clusters.delete(cluster),
    "cluster.observed": ({ seq, at, type, cluster: name, previous, pending, ...verdict }, draft) =>
      change(draft, name, at, (cluster) => ({
        ...verdict,
        pending,
        since: verdict.ready === cluster.ready ? cluster.since : at,
        observedSince: verdict.observed === cluster.observed ? cluster.observedSince : at,
        observedAt: at,
        reached: cluster.karmada && verdict.readyz.status !== undefined ? true : cluster.reached,
        stale: false,
        readyTrail: extend(cluster.readyTrail, at, verdict.ready),
        observedTrail: extend(cluster.observedTrail, at, verdict.observed),
      })),
    "cluster.stale": ({ at, cluster: name, observedAt }, draft) =>
      change(draft, name, at, (cluster) => ({
        ...goneStale(cluster, observedAt ?? at),
        observedAt,
      })),
    "cluster.version": ({ cluster, version }, { clusters }) =>
      clusters.update(cluster, () => ({ version })),
    "cluster.nodes": ({ at, cluster: name, nodes }, draft) =>
      change(draft, name, at, ({ nodes: before }) => {
        if (!nodes) return { nodes };
        const since = before && allReady(before) === allReady(nodes) ? before.since : at;
        return { nodes: { ...nodes, since, stale: true } };
      }),
    "cluster.builtin": ({ at, cluster: name, id, state }, draft) => {
      change(draft, name, at, ({ builtIns: { [id]: before, ...others } = {}, writes }) => ({
        builtIns: state ? { ...others, [id]: { ...state, since: at } } : others,
        writes: id === LEASES_WATCH ? undefined : writes,
      }));
    },
    "cluster.writes": ({ at, cluster, status, silentSince: since = at }, { clusters }) =>
      clusters.update(cluster, () => ({ writes: status && { status, since } })),
    "cluster.secret": ({ at: since, cluster, missing: secret }, { clusters }) =>
      clusters.update(cluster, () => ({ secretMissing: secret ? { secret, since } : undefined })),
    "cluster.karmada": ({ seq, at, type, cluster: name, readyWas, ...view }, draft) =>
      change(draft, name, at, (cluster) => ({
        karmada: { ...view, stale: true },
        ...(view.probed ? probedAgain(cluster) : unprobed(cluster, at)),
      })),
    "watch.added": followWatch,
    "watch.status": followWatch,
    "watch.removed": followWatch,
    heartbeat: (event, { clusters }) => {
      for (const { name, ...seen } of event.clusters) clusters.note(name, () => seen);
    },
  },
  elapse(cluster, at, state) {
    // A watch that stalls, or is heard again, has no event of its own.
    const unwatched = unwatchedOf(cluster.name, state);
    const isSame = unwatched?.targets.length === cluster.unwatched?.targets.length;
    return elapseCluster(isSame ? cluster : { ...cluster, unwatched }, at);
  },
  unobserved(cluster, since, state) {
    const builtIns = mapBuiltIns(cluster, ({ status }) =>
      status === "live" || status === "down" ? { status: "syncing", since, error: undefined } : {},
    );
    const unseen = {
      ...goneStale(cluster, since),
      builtIns,
      writes: undefined,
      unwatched: undefined,
    };
    return settle({ ...cluster, ...unseen }, since, state);
  },
  assess: assessCluster,
  lanes: { kind: "clusters", title: "Clusters" },
  strip: (cluster) => cluster.strip ?? probeStrip(cluster),
  describe: {
    "cluster.version": ({ cluster, version, was }) =>
      was === undefined
        ? undefined
        : { ...about(cluster), mark: "off", happened: `now runs ${version}`, detail: `was ${was}` },
    "cluster.observed": ({ cluster, previous, ...verdict }) => {
      const reading = readProbes(verdict);
      if (previous && readProbes(previous).label === reading.label) return undefined;
      const happened = `is ${reading.label.toLowerCase()}`;
      const detail = probeReason(reading, verdict.ready, verdict.reason);
      return { ...about(cluster), mark: reading.tone, happened, detail };
    },
    "cluster.karmada": ({ cluster, ready, readyWas }) => {
      if (readyWas === undefined) return undefined;
      const { tone: mark } = karmadaReadings[ready?.status ?? "Unknown"];
      const happened = `has a new verdict: ${karmadaSays({ ready })}`;
      return { ...about(cluster), mark, happened, detail: ready?.message ?? ready?.reason };
    },
    "cluster.writes": ({ cluster, status, recovered }) => {
      if (recovered) return { ...about(cluster), mark: "ok", happened: "takes writes again" };
      if (status !== "failing") return undefined;
      return {
        ...about(cluster),
        mark: "bad",
        happened: "is failing writes",
        detail: WRITES_FAILING,
      };
    },
    "cluster.stale": ({ cluster }) => ({
      ...about(cluster),
      mark: "stale",
      happened: "went stale",
    }),
    "cluster.removed": ({ cluster }) => ({
      mark: "deleted",
      subject: cluster,
      happened: "was removed",
      lane: cluster,
    }),
  },
  alerts: clusterAlerts,
  gauges: [
    {
      name: "cluster_ready",
      help: "1 for a cluster's Ready condition, after its thresholds. It is Unknown while stale.",
      read: ({ name: cluster, ready, stale }) =>
        oneOf("status", readiness.options, stale ? "Unknown" : ready, { cluster }),
    },
    {
      name: "cluster_observed",
      help: "1, with what a cluster's last probe saw as a label.",
      read: ({ name: cluster, observed = "unknown", stale }) => [
        [{ cluster, state: stale ? "stale" : observed }, 1],
      ],
    },
    {
      name: "cluster_failed_check",
      help: "1 for each check that a cluster's /readyz fails.",
      read: ({ name: cluster, failedChecks, stale }) =>
        stale ? [] : failedChecks.map((check): Sample => [{ cluster, check }, 1]),
    },
    {
      name: "cluster_writes_failing",
      help: "1 while no Lease of a cluster is being renewed, and 0 while some are.",
      read: ({ name: cluster, writes }) =>
        writes && writes.status !== "unchecked"
          ? [[{ cluster }, Number(writes.status === "failing")]]
          : [],
    },
    {
      name: "cluster_nodes",
      help: "A cluster's Kubernetes nodes, while a watch on them is live.",
      read: ({ name: cluster, nodes }) =>
        !nodes || nodes.stale
          ? []
          : [
              [{ cluster, ready: "true" }, nodes.ready],
              [{ cluster, ready: "false" }, nodes.total - nodes.ready],
            ],
    },
  ],
  cards: ["overview", "clusters", "timeline"],
  isOnCard: picksCluster,
  forCard(cluster, card) {
    const { server, reason, readyz, livez, nodes, karmada, version, ...rest } = cluster;
    const named = (watch: string) => (card.shows("watches", watch) ? watch : "");
    const shown: Cluster = {
      ...rest,
      reason: redactReason(reason, rest.observed),
      builtIns: mapBuiltIns(cluster, ({ error }) => ({ error: redactError(error) })),
      secretMissing: rest.secretMissing && { ...rest.secretMissing, secret: "Secret for it" },
      readyz: readyz && redactAnswer(readyz),
      livez: livez && redactAnswer(livez),
      nodes: nodes && { ...nodes, watch: named(nodes.watch) },
    };
    if (!karmada) return shown;
    const ready = karmada.ready && { ...karmada.ready, message: undefined };
    const view = {
      ...karmada,
      hub: "",
      watch: named(karmada.watch),
      ready,
      taints: [],
      labels: undefined,
    };
    // Worded again, because it quotes both sides' reasons.
    const differs = karmada.disagreement && disagreement(view, shown);
    return { ...shown, karmada: { ...view, disagreement: differs } };
  },
};

export function picksCluster({ name, server }: Pick<Cluster, "name" | "server">, card: CardScope) {
  return card.picks(clusterKind.cards, name, server);
}

function change(
  draft: Draft,
  name: string,
  at: string,
  to: (cluster: Cluster) => Partial<Cluster>,
) {
  draft.clusters.update(name, (cluster) => settle({ ...cluster, ...to(cluster) }, at, draft));
}

/** For when a cluster's controllers have changed. Karmada's bear on its members too. */
export function resettle(draft: Draft, name: string, at: string): void {
  for (const cluster of draft.clusters.values()) {
    if (cluster.name === name || cluster.karmada?.hub === name)
      change(draft, cluster.name, at, () => ({}));
  }
}

function followWatch({ at, watch }: { at: string; watch: string }, draft: Draft): void {
  const owner = draft.watches.get(watch)?.cluster;
  for (const { name, nodes, karmada, unwatched } of draft.clusters.values()) {
    // A watch that was removed or moved no longer says whose it was.
    if (name === owner || unwatched) {
      draft.clusters.update(name, () => ({ unwatched: unwatchedOf(name, draft) }));
    }
    if (nodes?.watch === watch || karmada?.watch === watch) change(draft, name, at, () => ({}));
  }
}

function allReady({ ready, total, down }: NodeReadiness): boolean {
  return down ? down.count === 0 : ready === total;
}

function goneStale({ readyTrail, observedTrail }: Cluster, since: string): Partial<Cluster> {
  return {
    stale: true,
    pending: undefined,
    readyTrail: extend(readyTrail, since, "stale"),
    observedTrail: extend(observedTrail, since, "stale"),
  };
}

function probedAgain({ karmada }: Cluster): Partial<Cluster> {
  return karmada?.probed === false ? { reason: NO_RESULT, stale: false } : {};
}

/** Karmada's verdict never stands in for ours, which is Unknown for as long as we do not look. */
function unprobed(cluster: Cluster, at: string): Partial<Cluster> {
  const unseen = <Value>(trail: Trail<Value | "stale">) =>
    trail.length > 0 ? extend(trail, at, "stale") : trail;
  return {
    ready: "Unknown",
    reason: "not probed: the hub has no address or no credentials for it",
    since: cluster.ready === "Unknown" ? cluster.since : at,
    observed: undefined,
    observedAt: null,
    failedChecks: [],
    pending: undefined,
    readyz: undefined,
    livez: undefined,
    readyTrail: unseen(cluster.readyTrail),
    observedTrail: unseen(cluster.observedTrail),
  };
}

/** For a cluster that was recorded with no strip: Ready and what was observed, read together. */
function probeStrip({ readyTrail, observedTrail }: Cluster): Trail<Reading> {
  const times = [...new Set([...readyTrail, ...observedTrail].map(({ at }) => at))].sort();
  return times.map((at) => {
    const ready = readyTrail.findLast((entry) => entry.at <= at)?.value ?? "stale";
    const observed = observedTrail.findLast((entry) => entry.at <= at)?.value ?? "stale";
    const unseen = ready === "stale" || observed === "stale";
    return { at, value: unseen ? staleReading : readProbes({ ready, observed }) };
  });
}

function about(cluster: string) {
  return { subject: cluster, place: clusterPlace(cluster), lane: cluster };
}
