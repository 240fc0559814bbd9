import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { Hono } from "hono";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { ReceiverStatus } from "@/lib/alerts/alert";
import type { RecordedEvent } from "@/lib/core/events";
import type { State } from "@/lib/core/state";
import { resyncCause } from "@/lib/kinds/watch/watch";
import { version } from "@/package.json";
import { startDelays } from "@/server/probing/start-delays";
import type { Recorder } from "@/server/recorder/recorder";
import type { Sighting } from "@/server/recorder/reporter";
import { every, onAbort } from "@/server/util/signals";
import { runGently } from "@/server/util/steps";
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
    ...about(registry, "history_size_bytes", "The size of the history's database."),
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

function about(registry: Registry, name: string, help: string) {
  return { name: `watchglass_${name}`, help, registers: [registry] };
}

/** The counters that follow the events. Each starts at 0, so that `increase` sees its first step. */
export function eventMetrics(registry: Registry): (events: readonly RecordedEvent[]) => void {
  const counter = (name: string, help: string, labelNames: string[] = []) =>
    new Counter({ ...about(registry, `${name}_total`, help), labelNames });
  const all = counter("events", "Events of every type.");
  const changes = counter("watch_changes", "Changes of a watch's objects.", ["watch"]);
  const resyncs = counter("watch_resyncs", "Resyncs of a watch.", ["watch", "cause"]);
  const unobserved = counter(
    "unobserved_seconds",
    "Time in which Watchglass could not observe, or could not record.",
    ["cause"],
  );
  for (const cause of ["stall", "sleep", "resources", "unrecorded", "crash"])
    unobserved.inc({ cause }, 0);
  /** A gap that goes on is told again from the same start as it grows. */
  const gapEnds = new Map<string, number>();

  function count(event: RecordedEvent): void {
    if (event.type === "object.changed") changes.inc({ watch: event.watch });
    else if (event.type === "watch.resynced")
      resyncs.inc({ watch: event.watch, cause: event.cause });
    else if (event.type === "watch.added") {
      changes.inc({ watch: event.watch }, 0);
      for (const cause of resyncCause.options) resyncs.inc({ watch: event.watch, cause }, 0);
    } else if (event.type === "watch.removed") {
      changes.remove({ watch: event.watch });
      for (const cause of resyncCause.options) resyncs.remove({ watch: event.watch, cause });
    } else if (event.type === "observation.gap") {
      const { cause } = event;
      const from = Math.max(Date.parse(event.from), gapEnds.get(cause) ?? 0);
      const to = Math.max(from, Date.parse(event.to));
      unobserved.inc({ cause }, (to - from) / 1000);
      gapEnds.set(cause, to);
    }
  }

  return (events) => {
    all.inc(events.length);
    events.forEach(count);
  };
}

const LATENCY_BUCKETS_S = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

/** A histogram for each node would be 150,000 series at 10,000 nodes, so a node has only its last. */
function latencyMetrics(registry: Registry, state: () => State) {
  const histogram = new Histogram({
    ...about(
      registry,
      "probe_duration_seconds",
      "How long the probes of nodes and of clusters took to be answered.",
    ),
    labelNames: ["of"],
    buckets: LATENCY_BUCKETS_S,
  });
  const histograms = { node: histogram.labels("node"), cluster: histogram.labels("cluster") };
  const last = { node: new Map<string, number>(), cluster: new Map<string, number>() };

  new Gauge({
    ...about(
      registry,
      "cluster_probe_duration_seconds",
      "How long a cluster's last probe took. Absent if it had no answer, or is stale.",
    ),
    labelNames: ["cluster"],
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

const DELAY_BUCKETS_S = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

function startDelayMetrics(registry: Registry, signal: AbortSignal): void {
  const histogram = new Histogram({
    ...about(
      registry,
      "probe_start_delay_seconds",
      "How long after their time the probes of nodes and of clusters started.",
    ),
    labelNames: ["of"],
    buckets: DELAY_BUCKETS_S,
  });
  for (const [of, { name }] of Object.entries(startDelays)) {
    const labels = { of };
    const observe = (delayMs: unknown) => histogram.observe(labels, Number(delayMs) / 1000);
    histogram.zero(labels);
    subscribe(name, observe);
    onAbort(signal, () => unsubscribe(name, observe));
  }
}

interface AlertCounts {
  firing: Record<string, number>;
  heldBack: Record<string, number>;
  receivers: ReceiverStatus[];
}

/** A follower has none, so that a sum over all replicas counts each alert once. */
type AlertStats = () => AlertCounts | undefined;

function alertMetrics(registry: Registry, ownStats: AlertStats): void {
  const stats = () => ownStats() ?? { firing: {}, heldBack: {}, receivers: [] };
  new Gauge({
    ...about(registry, "observing", "1 if this process observes and pages, and 0 in a follower."),
    collect() {
      this.set(Number(ownStats() !== undefined));
    },
  });
  new Gauge({
    ...about(registry, "alerts_firing", "Alerts that are firing and not silenced."),
    labelNames: ["kind"],
    collect() {
      this.reset();
      for (const [kind, count] of Object.entries(stats().firing)) this.set({ kind }, count);
    },
  });
  new Gauge({
    ...about(
      registry,
      "alerts_held_back",
      "Firing alerts that no receiver is sent, because each is told of the cause.",
    ),
    labelNames: ["kind"],
    collect() {
      this.reset();
      for (const [kind, count] of Object.entries(stats().heldBack)) this.set({ kind }, count);
    },
  });
  new Counter({
    ...about(registry, "alert_deliveries_total", "Attempts to tell a receiver."),
    labelNames: ["receiver", "outcome"],
    collect() {
      this.reset();
      for (const { name: receiver, sent, failed } of stats().receivers) {
        this.inc({ receiver, outcome: "sent" }, sent);
        this.inc({ receiver, outcome: "failed" }, failed);
      }
    },
  });
}

function processMetrics(registry: Registry): void {
  function gauge(name: string, help: string, read: () => number) {
    const metric: Gauge = new Gauge({
      ...about(registry, name, help),
      collect: () => metric.set(read()),
    });
  }

  new Gauge({
    ...about(registry, "build_info", "1, with the version as a label."),
    labelNames: ["version"],
  })
    .labels(version)
    .set(1);
  gauge("process_start_time_seconds", "When it started.", () => performance.timeOrigin / 1000);
  gauge("process_resident_memory_bytes", "Its resident memory.", () => process.memoryUsage.rss());
  gauge("process_heap_bytes", "Its JavaScript heap in use.", () => process.memoryUsage().heapUsed);
  new Counter({
    ...about(registry, "process_cpu_seconds_total", "Its CPU time, user and system."),
    collect() {
      const { user, system } = process.cpuUsage();
      this.reset();
      this.inc((user + system) / 1e6);
    },
  });
}
