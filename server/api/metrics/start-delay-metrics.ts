import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { Histogram, type Registry } from "prom-client";
import { startDelays } from "@/server/probing/start-delays";
import { onAbort } from "@/server/util/signals";

const BUCKETS_S = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

export function startDelayMetrics(registry: Registry, signal: AbortSignal): void {
  const histogram = new Histogram({
    name: "watchglass_probe_start_delay_seconds",
    help: "How long after their time the probes of nodes and of clusters started.",
    labelNames: ["of"],
    buckets: BUCKETS_S,
    registers: [registry],
  });
  for (const [of, { name }] of Object.entries(startDelays)) {
    const labels = { of };
    const observe = (delayMs: unknown) => histogram.observe(labels, Number(delayMs) / 1000);
    histogram.zero(labels);
    subscribe(name, observe);
    onAbort(signal, () => unsubscribe(name, observe));
  }
}
