import type { Upstream, UpstreamNode } from "@/lib/core/state";
import { staleReading, type Reading } from "@/lib/model/reading";

export const nodeReadings: Record<UpstreamNode["trail"][number]["value"], Reading> = {
  healthy: { tone: "ok", label: "Healthy" },
  warning: { tone: "warn", label: "Unlisted status" },
  mostly_healthy: { tone: "warn", label: "Mostly healthy" },
  mostly_unhealthy: { tone: "bad", label: "Mostly unhealthy" },
  unhealthy: { tone: "bad", label: "Unhealthy" },
  unknown: { tone: "unknown", label: "Unknown" },
  unchecked: { tone: "off", label: "Unchecked" },
  stale: staleReading,
};

export function readNode(node: UpstreamNode): Reading {
  if (node.stale) return staleReading;
  return nodeReadings[node.warning && node.status === "healthy" ? "warning" : node.status];
}

export function nodeReason(node: UpstreamNode): string {
  if (!node.stale) return node.reason;
  return `result overdue; last known ${nodeReadings[node.status].label.toLowerCase()}`;
}

export function upstreamName(upstream: Upstream): string {
  return upstream.name ?? upstream.id;
}
