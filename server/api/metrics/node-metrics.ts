import type { State, UpstreamNode } from "@/lib/core/state";
import type { Steps } from "@/server/util/steps";

const NODES_AT_A_TIME = 500;

/**
 * The series of each node, as text. prom-client would write them all in one go, and at 10,000 nodes
 * each scrape would make probes late.
 */
export function* nodeMetrics(
  nodes: State["nodes"],
  latencies: ReadonlyMap<string, number>,
): Steps<string> {
  const [status, duration] = ["watchglass_node_status", "watchglass_node_probe_duration_seconds"];
  const statuses = heading(status, "1, with the present status of an upstream's node as a label.");
  const durations = heading(
    duration,
    "How long a node's last probe took. Absent if it had no answer, or is stale.",
  );
  let done = 0;
  for (const [key, node] of nodes) {
    const labels = `upstream=${quoted(node.upstream)},address=${quoted(node.address)}`;
    statuses.push(`${status}{${labels},status="${statusOf(node)}"} 1`);
    const seconds = node.stale || node.status === "unchecked" ? undefined : latencies.get(key);
    if (seconds !== undefined) durations.push(`${duration}{${labels}} ${seconds}`);
    if (++done % NODES_AT_A_TIME === 0) yield;
  }
  return `${statuses.join("\n")}\n\n${durations.join("\n")}\n\n`;
}

function heading(name: string, help: string): string[] {
  return [`# HELP ${name} ${help}`, `# TYPE ${name} gauge`];
}

/** The text format knows only these three escapes. */
function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

/** What was last known of a stale thing is not exported, so that no query can take it for now. */
function statusOf({ stale, warning, status }: UpstreamNode): string {
  if (stale) return "stale";
  return warning && status !== "unhealthy" ? "warning" : status;
}
