import { plural } from "../util/format";
import { nodeKey } from "../model/model";
import { perUpstream } from "../kinds/upstream/per-upstream";
import type { Place } from "../model/place";
import { assessCluster, readCluster } from "../kinds/cluster/read-cluster";
import { nodeReason, readNode, upstreamName } from "../kinds/node/read-node";
import { readWatch, watchReason, watchSince } from "../kinds/watch/read-watch";
import { needsAttention, type Reading } from "../model/reading";
import type { Cluster, State, Watch } from "./state";

export type SubjectKind = "finding" | "cluster" | "watch" | "gateway" | "node";

/** Anything that is watched or found, in the one form in which the Overview lists them all. */
export interface Subject {
  id: string;
  kind: SubjectKind;
  name: string;
  /** What it belongs to, or what it covers. */
  context?: string;
  reading: Reading;
  reason: string;
  /** What follows from the reading. */
  consequence?: string;
  /** A cluster that is Ready and passes its probes, whatever else its reading says. */
  serving?: boolean;
  /** A finding says what is wrong with it, so it has no entry of its own. */
  told?: boolean;
  /** For a finding: the headline's words for one, and those after the number for several. */
  clauses?: [one: string, many: string];
  since: string;
  place: Place;
  upstream?: { id: string; allDown: boolean };
}

export function countOf(kind: SubjectKind, count: number): string {
  return plural(count, kind, kind === "watch" ? "watches" : undefined);
}

export function isTroubled({ reading, told }: Subject): boolean {
  return needsAttention(reading.tone) && !told;
}

export function nodeSubjects({ upstreams, nodes }: Pick<State, "upstreams" | "nodes">): Subject[] {
  return [...upstreams.values()].flatMap((upstream) => memberSubjects(upstream, nodes));
}

const memberSubjects = perUpstream((upstream, members) => {
  const allDown = members.every((node) => readNode(node).tone === "bad");
  const ofUpstream = { id: upstream.id, allDown };
  return members.map((node): Subject => ({
    id: `node:${nodeKey(node)}`,
    kind: "node",
    name: node.address,
    context: upstreamName(upstream),
    reading: readNode(node),
    reason: nodeReason(node),
    consequence: allDown ? "no healthy node is left in this upstream" : undefined,
    since: node.stale ? (node.observedAt ?? node.since) : node.since,
    place: { view: "upstreams", node: nodeKey(node) },
    upstream: ofUpstream,
  }));
});

export function watchSubject(watch: Watch, now: number): Subject {
  const subject: Subject = {
    id: `watch:${watch.id}`,
    kind: "watch",
    name: watch.id,
    reading: readWatch(watch, now),
    reason: watchReason(watch, now),
    since: watchSince(watch, now),
    place: { view: "watches", watch: watch.id },
  };
  if (subject.reading.tone !== "ok" || watch.audit?.error === undefined) return subject;
  const reading: Reading = { tone: "warn", label: "Unaudited" };
  return { ...subject, reading, reason: watch.audit.error, since: watch.audit.at };
}

export function clusterSubject(cluster: Cluster, watches: readonly Watch[], now: number): Subject {
  const { reading, reason, since, others } = assessCluster(cluster, watches, now);
  return {
    id: `cluster:${cluster.name}`,
    kind: "cluster",
    name: cluster.name,
    reading,
    reason: [reason, ...others.map((other) => other.reason)].join("; "),
    consequence: reading.tone !== "ok" && isStillReady(cluster) ? "Ready is still True" : undefined,
    serving: ["ok", "busy"].includes(readCluster(cluster).tone),
    since,
    place: { view: "clusters", cluster: cluster.name },
  };
}

function isStillReady(cluster: Cluster): boolean {
  return cluster.ready === "True" && !cluster.stale;
}
