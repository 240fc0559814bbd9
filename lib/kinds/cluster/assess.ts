import { removed, unsure, well, type AlertRule, type Ending } from "@/lib/model/alert-rule";
import {
  compareTones,
  problemId,
  staleReading,
  type Assessment,
  type Fault,
  type Reading,
  type Standing,
  type Unchecked,
} from "@/lib/model/assessment";
import { isoTime } from "@/lib/model/fields";
import { heldSince } from "@/lib/model/trail";
import type { State } from "@/lib/core/state";
import { formatAge, formatNumber, formatSome, plural, uncapitalise } from "@/lib/util/format";
import { builtInsDown, builtInsUnchecked, whyUnheard } from "./built-in";
import {
  clusterPlace,
  type Cluster,
  type KarmadaState,
  type ObservedState,
  type Readiness,
} from "./cluster";
import { controlPlaneUnchecked, writesAlert, writesFailing } from "./control-plane";
import { controllerId, KARMADA_AGENT, KARMADA_MANAGER } from "../controller/controller";
import { impliedBy } from "./readiness";
import { DRAINING_LIMIT_MS, isOutOfReach, karmadaSays } from "./settle";

export const readyReadings: Record<Readiness | "stale", Reading> = {
  True: { tone: "ok", label: "Ready" },
  False: { tone: "bad", label: "Not ready" },
  Unknown: { tone: "unknown", label: "Unknown" },
  stale: staleReading,
};

export const observedReadings: Record<ObservedState | "stale", Reading> = {
  ready: { tone: "ok", label: "Ready" },
  draining: { tone: "busy", label: "Draining" },
  notReady: { tone: "bad", label: "Not ready" },
  unauthorized: { tone: "warn", label: "Unauthorized" },
  misconfigured: { tone: "warn", label: "Misconfigured" },
  unreachable: { tone: "bad", label: "Unreachable" },
  stale: staleReading,
};

/** Karmada's word is not our observation, so it is never green. */
export const karmadaReadings: Record<Readiness, Reading> = {
  True: { tone: "off", label: "Ready per Karmada" },
  False: { tone: "bad", label: "Not ready per Karmada" },
  Unknown: readyReadings.Unknown,
};

const failingProbes: Reading = { tone: "warn", label: "Failing probes" };
const shortOfNodes: Reading = { tone: "warn", label: "Short of nodes" };
const disputed: Reading = { tone: "warn", label: "Disputed by Karmada" };
const recovering: Reading = { tone: "warn", label: "Recovering" };

/** Ready after its thresholds, unless the last probe says something that Ready would hide. */
export function readProbes({ ready, observed }: Pick<Cluster, "ready" | "observed">): Reading {
  if (observed === undefined) return readyReadings[ready];
  if (observed === "unauthorized" || observed === "misconfigured")
    return observedReadings[observed];
  if (impliedBy(observed) === "False")
    return ready === "False" ? readyReadings.False : failingProbes;
  if (ready === "False") return recovering;
  return ready === "True" ? observedReadings[observed] : readyReadings.Unknown;
}

const faultKinds = new Map([
  [readyReadings.False, "cluster_not_ready"],
  [recovering, "cluster_not_ready"],
  [failingProbes, "cluster_failing_probes"],
  [observedReadings.unauthorized, "cluster_unauthorized"],
  [observedReadings.misconfigured, "cluster_unauthorized"],
  [readyReadings.Unknown, "cluster_unknown"],
  [karmadaReadings.False, "karmada_not_ready"],
  [staleReading, "cluster_stale"],
]);

/** `others` is what else there is to say of it, most telling first. */
export function assessCluster(cluster: Cluster): Assessment & { others: Standing[] } {
  const { name, karmada, stale, ready } = cluster;
  const isProbed = !goesByKarmada(cluster);
  const own = karmada && !isProbed ? byKarmada(cluster, karmada) : byProbes(cluster);
  const flaps = flapping(cluster);
  const short = nodesDown(cluster);
  const hidden = isProbed
    ? [
        writesFailing(cluster),
        secretMissing(cluster),
        stuckDraining(cluster),
        dispute(cluster),
        short,
      ]
    : [];
  const unheard = builtInsDown(cluster);
  const faults = [flaps, ownFault(cluster, own), ...hidden, unheard]
    .filter((fault) => fault !== undefined)
    // Each such node has a fault of its own, except in history from before nodes were judged.
    .filter((fault) => fault !== short || !cluster.nodes?.down);

  // Flapping goes first, or the label would change with every probe.
  const [first = own, ...others] = [
    flaps,
    own,
    ...hidden,
    unwatched(cluster),
    nodesUnheard(cluster),
    unheard,
  ]
    .filter((standing) => standing !== undefined)
    .sort((a, b) => (stale ? 0 : compareTones(a.reading.tone, b.reading.tone)))
    .filter(({ reading }, index) => index === 0 || reading.tone !== "ok");
  return {
    name,
    place: clusterPlace(name),
    reading: first.reading,
    reason: first.reason,
    since: first.since,
    others,
    isUp: ready === "True" && !stale,
    faults,
    unended: [
      ...others.map(({ reading }) => reading.label),
      ...((short ?? nodesUnheard(cluster) ?? (stale && cluster.nodes)) ? [shortOfNodes.label] : []),
      ...(karmada && (karmada.stale || stale) ? [disputed.label] : []),
    ],
    unchecked: [
      ...uncheckedOf(cluster),
      ...builtInsUnchecked(cluster),
      ...controlPlaneUnchecked(cluster),
    ],
  };
}

/** We do not probe it, or our probes can tell nothing. */
function goesByKarmada(cluster: Cluster): boolean {
  return cluster.karmada?.probed === false || isOutOfReach(cluster);
}

function byProbes(cluster: Cluster): Standing {
  const { ready, reason, since, observedSince, observedTrail } = cluster;
  if (cluster.stale) {
    return {
      reading: staleReading,
      reason: `probe overdue; last known ${readyReadings[ready].label.toLowerCase()}`,
      since: heldSince(observedTrail, (was) => was === "stale") ?? since,
    };
  }
  const reading = readProbes(cluster);
  const began = failingSince(cluster) ?? observedSince;
  const latest = ready === "False" || since > began ? since : began;
  return { reading, reason: probeReason(reading, ready, reason), since: latest };
}

function failingSince({ observedTrail }: Cluster): string | undefined {
  return heldSince(observedTrail, (was) => was !== "stale" && impliedBy(was) === "False");
}

/** While a threshold runs, the last probe and Ready say different things, and both are told. */
export function probeReason(reading: Reading, ready: Readiness, reason: string): string {
  if (reading === recovering) return `${reason} again; Ready turns True if that lasts`;
  return reading === failingProbes && ready === "True" ? `${reason}; Ready is still True` : reason;
}

function byKarmada(cluster: Cluster, karmada: KarmadaState): Standing {
  const since = isoTime(Date.parse(karmada.ready?.since ?? cluster.since));
  if (karmada.stale) {
    return {
      reading: staleReading,
      reason: `${karmada.probed ? "out of our reach" : "not probed"}, and ${whyStale(karmada)}`,
      since: karmada.staleSince ?? since,
    };
  }
  const reading = karmadaReadings[karmada.ready?.status ?? "Unknown"];
  const ours = karmada.probed ? `never reached from here (${cluster.reason})` : cluster.reason;
  return { reading, reason: `${karmadaSays(karmada)}; ${ours}`, since };
}

export function whyStale({ frozen }: KarmadaState): string {
  return frozen
    ? "Karmada's controller manager is not seen running"
    : "its hub's watch is not live";
}

function causesOfStale({ hub, watch, frozen }: KarmadaState): string[] {
  if (!frozen) return ["watch_down", "watch_syncing"].map((cause) => problemId(cause, watch));
  const manager = controllerId({ cluster: hub, name: KARMADA_MANAGER });
  const own = ["down", "stale", "unknown"].map((how) => problemId(`controller_${how}`, manager));
  return [...own, ...whyUnheard(hub)];
}

function fault({ name }: Cluster, kind: string, standing: Standing): Fault {
  const { tone, label } = standing.reading;
  const is = tone === "unknown" ? "not known yet" : uncapitalise(label);
  return {
    ...standing,
    kind,
    subject: name,
    title: `cluster ${name} is ${is}`,
    several: `clusters are ${is}`,
  };
}

function ownFault(cluster: Cluster, own: Standing): Fault | undefined {
  const kind = faultKinds.get(own.reading);
  if (kind === undefined) return undefined;
  const { name, karmada } = cluster;
  const found = fault(cluster, kind, own);
  const agent = problemId("controller_down", controllerId({ cluster: name, name: KARMADA_AGENT }));
  if (karmada && goesByKarmada(cluster)) {
    return { ...found, dependsOn: karmada.stale ? causesOfStale(karmada) : [agent] };
  }
  if (kind === "cluster_not_ready" && karmada) {
    // An agent dies with its member. But of one that we never reached, the agent is all the news.
    const tie = cluster.reached ? { explains: [agent] } : { dependsOn: [agent] };
    return { ...found, ...tie, described: true };
  }
  const dependsOn = [
    ...(own.reading === failingProbes ? [problemId("cluster_flapping", name)] : []),
    ...(kind === "cluster_unauthorized" ? [problemId("karmada_secret_missing", name)] : []),
  ];
  return { ...found, dependsOn, described: true };
}

function secretMissing(cluster: Cluster): Fault | undefined {
  if (!cluster.secretMissing) return undefined;
  const { secret, since } = cluster.secretMissing;
  return fault(cluster, "karmada_secret_missing", {
    reading: { tone: "warn", label: "Missing its Secret" },
    reason: `its hub has no ${secret}`,
    since,
  });
}

function flapping(cluster: Cluster): Fault | undefined {
  if (!cluster.flapping) return undefined;
  const { since, falls, from, until } = cluster.flapping;
  const span = formatAge(Date.parse(until) - Date.parse(from));
  const reason = `probes have gone from passing to failing ${falls} times in ${span}`;
  return fault(cluster, "cluster_flapping", {
    reading: { tone: "warn", label: "Flapping" },
    reason,
    since,
  });
}

function stuckDraining(cluster: Cluster): Fault | undefined {
  if (!cluster.stuck) return undefined;
  return fault(cluster, "cluster_stuck_draining", {
    reading: { tone: "warn", label: "Stuck draining" },
    reason: `draining for over ${formatAge(DRAINING_LIMIT_MS)}, which is longer than a restart takes`,
    since: cluster.observedTrail.at(-1)?.at ?? cluster.observedSince,
  });
}

function dispute(cluster: Cluster): Fault | undefined {
  const { name, karmada, observedSince } = cluster;
  if (!karmada?.disagreement) return undefined;
  const began = [observedSince, karmada.ready?.since ?? observedSince].map((at) => Date.parse(at));
  const found = fault(cluster, "karmada_dispute", {
    reading: disputed,
    reason: karmada.disagreement,
    since: isoTime(Math.max(...began)),
  });
  const causes = ["cluster_not_ready", "cluster_failing_probes", "cluster_unauthorized"];
  return { ...found, dependsOn: causes.map((cause) => problemId(cause, name)) };
}

function nodesDown(cluster: Cluster): Fault | undefined {
  const { name, nodes, stale } = cluster;
  if (!nodes || nodes.stale || stale) return undefined;
  const { count: down = nodes.total - nodes.ready, names = nodes.notReady } = nodes.down ?? {};
  if (down <= 0) return undefined;
  const [share, are] = [
    `${formatNumber(down)} of ${plural(nodes.total, "node")}`,
    down === 1 ? "is" : "are",
  ];
  const short = fault(cluster, "kube_node_not_ready", {
    reading: shortOfNodes,
    reason: `${share} ${are} not ready: ${formatSome(names, down)}`,
    since: nodes.since,
  });
  const which = down === 1 ? `cluster node ${formatSome(names, 1)}` : plural(down, "cluster node");
  return { ...short, title: `${which} of ${name} ${are} not ready` };
}

/** A node that was down when its watch was last live has not been seen to recover. */
function nodesUnheard({ nodes }: Cluster): Standing | undefined {
  if (!nodes?.stale || nodes.ready >= nodes.total) return undefined;
  const names = formatSome(nodes.notReady, nodes.total - nodes.ready);
  return {
    reading: { tone: "unknown", label: "Nodes not known" },
    reason: `the watch on its nodes is not live; last known not ready: ${names}`,
    since: nodes.since,
  };
}

/** It is no fault of the cluster's: each of those watches has its own. */
function unwatched({ unwatched: dead }: Cluster): Standing | undefined {
  if (!dead) return undefined;
  const { targets, since, failing } = dead;
  return {
    reading: { tone: failing ? "warn" : "unknown", label: "Partly unwatched" },
    reason: `${plural(targets.length, "watch is", "watches are")} not live: ${formatSome(targets)}`,
    since,
  };
}

function uncheckedOf(cluster: Cluster): Unchecked[] {
  const { name, karmada, nodes } = cluster;
  if (isOutOfReach(cluster)) {
    const why =
      "It is a Pull member that we have never reached, so Karmada's word is all there is.";
    return [{ what: `cluster ${name}`, why, fix: "Let Watchglass reach its apiEndpoint." }];
  }
  if (karmada?.probed === false) {
    const why =
      "The hub has no address or no credentials for it, so Karmada's word is all there is.";
    return [{ what: `cluster ${name}`, why, fix: "List it under clusters, with a kubeconfig." }];
  }
  if (nodes ?? karmada) return [];
  const fix = "Add { resource: nodes } to the cluster's watch list.";
  return [{ what: `the cluster nodes of ${name}`, why: "Nothing watches them.", fix }];
}

/** A Karmada member is named HUB/NAME, and is known only through a watch of its hub. */
function missing(name: string, { watches }: State): Ending {
  const hub = /^(.+)\/[^/]+$/.exec(name)?.[1];
  const isUnheard = [...watches.values()].some(
    (watch) => hub !== undefined && watch.cluster === hub && watch.status !== "live",
  );
  return isUnheard ? unsure("a watch of its hub is not live") : removed();
}

/** However often a cluster is probed, a probe may take this long to fail. */
const LEAST_LAG_MS = 5000;

export const clusterAlerts: AlertRule[] = [
  {
    kind: "cluster_not_ready",
    follows: {
      fault: "cluster_failing_probes",
      began(name, { clusters }) {
        const cluster = clusters.get(name);
        if (!cluster) return undefined;
        const seen = Date.parse(cluster.pending?.since ?? cluster.observedSince);
        return seen - Math.max(cluster.intervalMs, LEAST_LAG_MS);
      },
    },
    firstSeen(name, { clusters }) {
      const cluster = clusters.get(name);
      return cluster && failingSince(cluster);
    },
    label: "Cluster not Ready",
    severity: "critical",
    excuse(name, { clusters }) {
      const cluster = clusters.get(name);
      return cluster && readProbes(cluster) === recovering ? cluster.reason : undefined;
    },
    ending(name, state) {
      const cluster = state.clusters.get(name);
      if (!cluster) return missing(name, state);
      const { ready, observed, reason, stale, karmada } = cluster;
      // Karmada's own word does not page, because it can take a drain for an outage.
      if (karmada?.probed === false && !karmada.stale) return removed("it is no longer probed");
      if (isOutOfReach(cluster) && !karmada?.stale) return well;
      if (stale) return unsure("its probe is overdue");
      return ready === "True" && observed && impliedBy(observed) === ready ? well : unsure(reason);
    },
    place: clusterPlace,
  },
  writesAlert,
];
