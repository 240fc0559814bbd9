import type { State } from "@/lib/core/state";
import { formatDuration, formatList, formatNumber } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";
import { nodesByUpstream, perMembers, type Members } from "../node/by-upstream";
import { getsTraffic } from "../node/checker";
import { isDoubted, isDown, isUnreached, type UpstreamNode } from "../node/node";
import { hasNoNodes, mayBeAnswered } from "../upstream/assess";
import { configOf, type Upstream } from "../upstream/upstream";
import type { FindingKind, FindingSpec, FindingTopic } from "./finding";

const KINDS: FindingKind[] = [
  "unlisted_status",
  "all_nodes_down",
  "no_nodes",
  "no_node_reachable",
  "probes_slowed",
];
/** Fewer nodes than this, all of one upstream, are more likely just down. */
const MANY_NODES = 4;
interface Group {
  upstream: Upstream;
  nodes: Members;
}

export function isHealthFinding({ kind }: FindingTopic): boolean {
  return KINDS.includes(kind);
}

/** Whether the findings say that no node of a source can be reached. */
export function cannotReach(findings: State["findings"], source: string): boolean {
  return findings.has(noNodeReachable().id) || findings.has(noNodeReachable(source).id);
}

/** What our own probes show, beyond the status of any one node. */
export function healthFindings(state: State, maxRate: number | undefined): FindingSpec[] {
  const lists = nodesByUpstream(state.nodes);
  const groups = Array.from(state.upstreams.values(), (upstream) => ({
    upstream,
    nodes: lists.get(upstream.id) ?? [],
  }));
  const slowed = maxRate === undefined ? [] : probesSlowed(groups, maxRate);
  // These owe nothing to a probe, so they stand even when no node can be reached.
  const standing = [...groups.flatMap(({ upstream }) => noNodes(upstream, state)), ...slowed];
  if (isCutOff(groups)) return [noNodeReachable(), ...standing];

  const bySource = [...groupBy(groups, ({ upstream }) => upstream.watch)];
  return bySource
    .flatMap(([source, members]) =>
      source !== undefined && isCutOff(members)
        ? noNodeReachable(source)
        : members.flatMap((group) => upstreamFindings(group, state)),
    )
    .concat(standing);
}

/** The nodes of an unused upstream are often long gone, which says nothing of the network. */
function isProbed(node: UpstreamNode): boolean {
  return node.status !== "unchecked" && !(node.unused && isUnreached(node));
}

function hasResult(node: UpstreamNode): boolean {
  return isProbed(node) && node.status !== "unknown" && !node.stale;
}

/** Nodes go down one by one, so it is enough that the first has and that none has been reached. */
function isCutOff(groups: Group[]): boolean {
  const isReached = (node: UpstreamNode) => hasResult(node) && !isUnreached(node);
  if (groups.some(({ nodes }) => nodes.some(isReached))) return false;
  const probed = groups
    .flatMap(({ nodes }) => nodes)
    // An address that discovery may have dropped says nothing of our way into the network.
    .filter((node) => isProbed(node) && !(node.listed === "earlier" && isUnreached(node)));
  const tried = probed.filter(hasResult);
  if (tried.length * 2 <= probed.length) return false;
  const addresses = new Set(tried.map(({ address }) => address)).size;
  const upstreams = new Set(tried.map(({ upstream }) => upstream)).size;
  return tried.some(isDown) && (addresses >= MANY_NODES || (addresses > 1 && upstreams > 1));
}

function noNodeReachable(source?: string): FindingSpec {
  const kind = "no_node_reachable";
  const which = source === undefined ? "No node" : `No node of ${source}`;
  const message = `${which} can be reached from here. Either all are down, or Watchglass has no way into their network; then run it nearer, or set probe: false.`;
  return { id: source === undefined ? kind : `${kind}:${source}`, kind, source, message };
}

function findingOf(upstream: Upstream, { watches }: State, kind: FindingKind, message: string) {
  const { id: object, watch: source } = upstream;
  const key = configOf(upstream, watches)[0]?.key;
  return { id: `${kind}:${object}`, kind, source, object, key, message };
}

function noNodes(upstream: Upstream, state: State): FindingSpec[] {
  if (!hasNoNodes(upstream)) return [];
  const cause = upstream.discovery
    ? "Discovery yields no nodes: a gateway that checked some now has none"
    : "It has no nodes";
  const message = mayBeAnswered(upstream)
    ? `${cause}. A request fails unless its route's own code answers it.`
    : `${cause}. APISIX answers 503 to every request that a route sends here.`;
  return [findingOf(upstream, state, "no_nodes", message)];
}

const troubleIn = perMembers((nodes) => ({
  isAllDown: nodes.length > 0 && nodes.every(isDown) && !nodes.some(isDoubted),
  unlisted: nodes.filter((node) => node.warning && !node.stale),
}));

function upstreamFindings({ upstream, nodes }: Group, state: State): FindingSpec[] {
  const finding = (kind: FindingKind, message: string) => findingOf(upstream, state, kind, message);
  const found: FindingSpec[] = [];
  const { isAllDown, unlisted } = troubleIn(nodes);
  if (isAllDown) {
    const aftermath =
      upstream.watch === undefined ? "" : " A gateway that sees the same uses them all.";
    found.push(finding("all_nodes_down", `Every node is down.${aftermath}`));
  }
  if (unlisted.length > 0) {
    const answers = new Set(unlisted.map(({ reason }) => reason.replace(/ \(.*/, "")));
    const message = `The check gets ${formatList([...answers].sort())}, which is in neither healthy.http_statuses nor unhealthy.http_statuses, so it counts for nothing.`;
    found.push(finding("unlisted_status", message));
  }
  return found;
}

function probesSlowed(groups: Group[], maxRate: number): FindingSpec[] {
  const intervals = groups.flatMap(({ upstream: { check }, nodes }) =>
    nodes.flatMap(({ status }) => {
      if (!check || status === "unchecked") return [];
      const isUp = status === "unknown" || getsTraffic(status);
      return isUp ? check.healthyIntervalMs : check.unhealthyIntervalMs;
    }),
  );
  const wanted = intervals.reduce((sum, intervalMs) => sum + 1000 / intervalMs, 0);
  if (Number(wanted.toPrecision(6)) <= maxRate) return [];
  // Rounded, so that one node more or less is not an event.
  const longest = formatDuration(Number(((intervals.length / maxRate) * 1000).toPrecision(2)));
  const rate = maxRate < 1 ? String(maxRate) : formatNumber(maxRate);
  const message = `The checks ask for more than probes.maxRate, ${rate} a second. Intervals stretch to as much as ${longest}, so failures are seen later.`;
  return [{ id: "probes_slowed", kind: "probes_slowed", message }];
}
