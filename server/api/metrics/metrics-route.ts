import { Hono } from "hono";
import { Gauge, Registry } from "prom-client";
import type { Recorder } from "@/server/recorder/recorder";
import { every } from "@/server/util/signals";
import { runGently } from "@/server/util/steps";
import { alertMetrics, type AlertStats } from "./alert-metrics";
import { eventMetrics } from "./event-metrics";
import { latencyMetrics } from "./latency-metrics";
import { processMetrics } from "./process-metrics";
import { startDelayMetrics } from "./start-delay-metrics";
import { stateMetrics } from "./state-metrics";

const PRUNE_MS = 60_000;

/** `GET /metrics`. Make it before the sources start, so that it counts all of their events. */
export function metricsRoute(recorder: Recorder, alerts: AlertStats, signal: AbortSignal): Hono {
  const registry = new Registry();
  /** One scrape shows one moment. */
  let scraped = recorder.committed();

  recorder.subscribe(eventMetrics(registry));
  const latency = latencyMetrics(registry, () => scraped);
  recorder.sightings.listener = latency.note;
  every(PRUNE_MS, signal, () => latency.prune(recorder.committed()));
  startDelayMetrics(registry, signal);
  alertMetrics(registry, alerts);
  processMetrics(registry);
  const size = new Gauge({
    name: "watchglass_history_size_bytes",
    help: "The size of the history's database.",
    registers: [registry],
  });

  const app = new Hono();
  app.get("/metrics", async (c) => {
    // No metric has the time of a node's last probe, and noting that would copy every node.
    scraped = recorder.current([]);
    const ofState = runGently(stateMetrics(scraped, latency.ofNodes));
    recorder.journal.read((journal) => size.set(journal.sizeBytes()));
    const parts = await Promise.all([ofState, registry.metrics()]);
    return c.body(parts.join(""), 200, { "content-type": registry.contentType });
  });
  return app;
}
