import type { Readable } from "@/lib/core/state";
import { RECENT_MS } from "@/lib/model/trail";
import { controllerId, KARMADA_AGENT, KARMADA_MANAGER } from "../controller/controller";
import { isUnchecked, KARMADA_MANAGER_WATCH } from "./built-in";
import type { Cluster, ClusterVerdict, KarmadaView } from "./cluster";
import { frozenSinceOf } from "./control-plane";
import { impliedBy } from "./readiness";

export const DRAINING_LIMIT_MS = 5 * 60_000;
const FLAPPING = { falls: 3, windowMs: 5 * 60_000, intervals: 10 };

/** Writes into a cluster what it takes from its watches and from its own recent past. */
export function settle(cluster: Cluster, at: string, state: Readable): Cluster {
  const isStale = ({ watch }: { watch: string }) => state.watches.get(watch)?.status !== "live";
  const { nodes, karmada } = cluster;
  const settled = {
    ...cluster,
    nodes: nodes && { ...nodes, stale: isStale(nodes) },
    frozenSince: frozenSinceOf(cluster, state),
  };
  if (karmada) {
    const frozen = (!isStale(karmada) && isFrozen(cluster.name, karmada.hub, state)) || undefined;
    const stale = frozen ?? isStale(karmada);
    settled.karmada = {
      ...karmada,
      stale,
      frozen,
      staleSince: stale ? (karmada.staleSince ?? at) : undefined,
      disagreement:
        stale || cluster.stale || isOutOfReach(cluster)
          ? undefined
          : disagreement(karmada, cluster),
    };
    if (!karmada.probed) settled.stale = stale;
  }
  return elapseCluster(settled, at);
}

/** The hub's controller manager writes a member's verdict, except while the member's agent does. */
function isFrozen(member: string, hub: string, { clusters, controllers }: Readable): boolean {
  const statusOf = (cluster: string, name: string) =>
    controllers.get(controllerId({ cluster, name }))?.status ?? "stale";
  if (isUnchecked(clusters.get(hub), KARMADA_MANAGER_WATCH)) return false;
  if (statusOf(member, KARMADA_AGENT) === "renewing") return false;
  return ["lapsed", "unconfirmed", "stale"].includes(statusOf(hub, KARMADA_MANAGER));
}

/**
 * Pull mode is for members behind a firewall, and their agents give the hub an address all the same.
 * While Karmada has nothing against such a member, not reaching it says nothing of its health.
 */
export function mayBeFirewalled({ karmada, reached }: Cluster): boolean {
  return karmada?.syncMode === "Pull" && !reached && (karmada.ready?.status ?? "True") === "True";
}

export function isOutOfReach(cluster: Cluster): boolean {
  return cluster.observed === "unreachable" && mayBeFirewalled(cluster);
}

export function elapseCluster(cluster: Cluster, at: string): Cluster {
  const flapping = cluster.stale ? undefined : flappingOf(cluster, at);
  const stuck = isStuck(cluster, at) || undefined;
  const isSame = flapping?.falls === cluster.flapping?.falls && stuck === cluster.stuck;
  return isSame ? cluster : { ...cluster, flapping, stuck };
}

/** One passing probe restarts the failure threshold, so a cluster that mostly fails stays Ready. */
function flappingOf(
  { observedTrail, intervalMs, flapping }: Cluster,
  now: string,
): Cluster["flapping"] {
  const windowMs = Math.min(
    RECENT_MS,
    Math.max(FLAPPING.windowMs, FLAPPING.intervals * intervalMs),
  );
  const results = observedTrail
    .map(({ at, value }) => ({ at, ready: value === "stale" ? "Unknown" : impliedBy(value) }))
    .filter(({ ready }) => ready !== "Unknown");
  const falls = results
    .filter(({ ready }, index) => ready === "False" && results[index - 1]?.ready === "True")
    .filter(({ at }) => Date.parse(now) - Date.parse(at) <= windowMs);
  const from = falls[0]?.at;
  if (from === undefined || falls.length < FLAPPING.falls) return undefined;
  return { since: flapping?.since ?? from, falls: falls.length, from, until: now };
}

/** By the trail, where time that nobody observed starts the count again. */
function isStuck({ observedTrail }: Cluster, now: string): boolean {
  const last = observedTrail.at(-1);
  return last?.value === "draining" && Date.parse(now) - Date.parse(last.at) > DRAINING_LIMIT_MS;
}

export function unwatchedOf(name: string, { watches }: Readable): Cluster["unwatched"] {
  const dead = [...watches.values()].filter(
    ({ cluster, status, silentSince }) =>
      cluster === name &&
      (status === "retrying" || status === "failed" || silentSince !== undefined),
  );
  const [since] = dead.map((watch) => watch.silentSince ?? watch.since).sort();
  if (since === undefined) return undefined;
  const failing = dead.some(({ status }) => status !== "live");
  return { targets: dead.map(({ target }) => target).sort(), since, failing };
}

type Seen = Partial<Pick<ClusterVerdict, "observed" | "reason" | "readyz">>;

export function karmadaSays({ ready }: Pick<KarmadaView, "ready">): string {
  switch (ready?.status) {
    case undefined:
      return "Karmada has no verdict yet";
    case "True":
      return "Karmada says ready";
    case "False":
      return `Karmada says not ${ready.reason === "ClusterNotReachable" ? "reachable" : "ready"}`;
    case "Unknown":
      return "Karmada says its status is unknown";
  }
}

/** Compares with the last probe and not with our Ready, which lags behind it by a threshold. */
export function disagreement(karmada: Pick<KarmadaView, "ready">, seen: Seen): string | undefined {
  if (!karmada.ready) return undefined;
  const ours = karmada.ready.status === "True" ? againstReady(seen) : againstNotReady(seen);
  return ours && `${karmadaSays(karmada)}; ${ours}`;
}

function againstReady({ observed, reason = "" }: Seen): string | undefined {
  if (observed === "notReady") return `the API server is not ready (${reason})`;
  if (observed === "unreachable") return `the API server cannot be reached from here (${reason})`;
  return undefined;
}

function againstNotReady({ observed, readyz }: Seen): string | undefined {
  if (observed === "ready") return "the API server is ready";
  if (observed === "draining") return "the API server is draining and serving";
  // Karmada probes with the same Secret, and calls a 401 "not reachable" too.
  if (readyz?.status === 401) return "the API server answers, and refuses the Secret's token";
  return undefined;
}
