import { Gauge, type Registry } from "prom-client";
import { readiness, watchStatus } from "@/lib/model/model";
import type { Cluster, State } from "@/lib/core/state";

type Sample = [labels: Record<string, string>, value: number];

const seconds = (time: string) => Date.parse(time) / 1000;

/** One series for each value, of which the present one is 1. */
function oneOf(
  label: string,
  values: readonly string[],
  present: string,
  labels: object,
): Sample[] {
  return values.map((value) => [{ ...labels, [label]: value }, Number(value === present)]);
}

const isFresh = (cluster: Cluster) => !cluster.stale;

/** The gauges that are read from the state at each scrape. */
export function stateMetrics(registry: Registry, state: () => State): void {
  function gauge(
    name: string,
    help: string,
    labelNames: string[],
    read: (state: State) => Sample[],
  ) {
    new Gauge({
      name: `watchglass_${name}`,
      help,
      labelNames,
      registers: [registry],
      collect() {
        this.reset();
        for (const [labels, value] of read(state())) this.set(labels, value);
      },
    });
  }

  gauge("watch_status", "1 for a watch's present status.", ["watch", "status"], ({ watches }) =>
    [...watches.values()].flatMap(({ id: watch, status }) =>
      oneOf("status", watchStatus.options, status, { watch }),
    ),
  );
  gauge(
    "watch_revision",
    "The revision up to which a watch is complete.",
    ["watch"],
    ({ watches }) =>
      [...watches.values()].map(({ id: watch, revision }) => [{ watch }, Number(revision)]),
  );
  gauge("watch_objects", "The objects that a watch holds.", ["watch"], ({ watches }) =>
    [...watches.values()].map(({ id: watch, objects }) => [{ watch }, objects]),
  );
  gauge(
    "watch_confirmed_timestamp_seconds",
    "When a watch was last shown to be alive.",
    ["watch"],
    ({ watches }) =>
      [...watches.values()].flatMap(({ id: watch, confirmedAt }): Sample[] =>
        confirmedAt === null ? [] : [[{ watch }, seconds(confirmedAt)]],
      ),
  );

  gauge(
    "cluster_ready",
    "1 for a cluster's Ready condition, after its thresholds. It is Unknown while stale.",
    ["cluster", "status"],
    ({ clusters }) =>
      [...clusters.values()].flatMap(({ name: cluster, ready, stale }) =>
        oneOf("status", readiness.options, stale ? "Unknown" : ready, { cluster }),
      ),
  );
  gauge(
    "cluster_observed",
    "1, with what a cluster's last probe saw as a label.",
    ["cluster", "state"],
    ({ clusters }) =>
      [...clusters.values()].map(({ name: cluster, observed = "unknown", stale }) => [
        { cluster, state: stale ? "stale" : observed },
        1,
      ]),
  );
  gauge(
    "cluster_failed_check",
    "1 for each check that a cluster's /readyz fails.",
    ["cluster", "check"],
    ({ clusters }) =>
      [...clusters.values()]
        .filter(isFresh)
        .flatMap(({ name: cluster, failedChecks }) =>
          failedChecks.map((check): Sample => [{ cluster, check }, 1]),
        ),
  );
  gauge(
    "cluster_nodes",
    "A cluster's Kubernetes nodes, while a watch on them is live.",
    ["cluster", "ready"],
    ({ clusters }) =>
      [...clusters.values()].flatMap(({ name: cluster, nodes }): Sample[] =>
        !nodes || nodes.stale
          ? []
          : [
              [{ cluster, ready: "true" }, nodes.ready],
              [{ cluster, ready: "false" }, nodes.total - nodes.ready],
            ],
      ),
  );

  gauge(
    "probe_stretch_ratio",
    "Node probes asked for, over those made. It is 1 while intervals are kept.",
    [],
    ({ run: { stretch } }) => [[{}, stretch ? stretch.asked / stretch.made : 1]],
  );
  gauge("recording", "1 while events are being recorded.", [], ({ run }) => [
    [{}, Number(!run.recordingStopped)],
  ]);
  gauge(
    "config_valid",
    "0 while the config file is refused, and an older one runs.",
    [],
    ({ run }) => [[{}, Number(!run.configRejected)]],
  );
}
