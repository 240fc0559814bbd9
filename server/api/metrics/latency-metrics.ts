import { Gauge, Histogram, type Registry } from "prom-client";
import type { State } from "@/lib/core/state";
import type { Sighting } from "@/server/recorder/reporter";

const BUCKETS_S = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

/** A histogram for each node would be 150,000 series at 10,000 nodes, so a node has only its last. */
export function latencyMetrics(registry: Registry, state: () => State) {
  const histogram = new Histogram({
    name: "watchglass_probe_duration_seconds",
    help: "How long the probes of nodes and of clusters took to be answered.",
    labelNames: ["of"],
    buckets: BUCKETS_S,
    registers: [registry],
  });
  const histograms = { node: histogram.labels("node"), cluster: histogram.labels("cluster") };
  const last = { node: new Map<string, number>(), cluster: new Map<string, number>() };

  new Gauge({
    name: "watchglass_cluster_probe_duration_seconds",
    help: "How long a cluster's last probe took. Absent if it had no answer, or is stale.",
    labelNames: ["cluster"],
    registers: [registry],
    collect() {
      this.reset();
      for (const [cluster, { stale }] of state().clusters) {
        const value = stale ? undefined : last.cluster.get(cluster);
        if (value !== undefined) this.set({ cluster }, value);
      }
    },
  });

  return {
    /** In seconds, by node. */
    ofNodes: last.node,
    note: (sighting: Sighting): void => {
      if (sighting.of === "watch") return;
      const { of, latencyMs } = sighting;
      const key = of === "node" ? sighting.key : sighting.name;
      if (latencyMs === undefined) last[of].delete(key);
      else {
        last[of].set(key, latencyMs / 1000);
        histograms[of].observe(latencyMs / 1000);
      }
    },
    /** Frees what belongs to things that are gone. */
    prune({ nodes, clusters }: State): void {
      for (const key of last.node.keys()) if (!nodes.has(key)) last.node.delete(key);
      for (const key of last.cluster.keys()) if (!clusters.has(key)) last.cluster.delete(key);
    },
  };
}
