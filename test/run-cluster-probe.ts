import { onTestFinished } from "vitest";
import { createKubeApi } from "@/server/sources/kubernetes/create-kube-api";
import { probeCluster } from "@/server/sources/kubernetes/probe/probe-cluster";
import { CollectingReporter } from "./collecting-reporter";

const untroubled = {
  lostMs: () => 0,
  gapCount: () => 0,
  isOwnTrouble: () => false,
  isWaking: () => false,
};

/** Probes the cluster of a kubeconfig until the test ends. */
export function runClusterProbe(kubeconfig, options = {}) {
  const { observer, wrap = (api) => api, ...settings } = options;
  const api = createKubeApi({ kubeconfig: [kubeconfig] });
  const reporter = new CollectingReporter();
  const controller = new AbortController();
  const probe = { interval: 50, timeout: 10_000, failureThreshold: 0, successThreshold: 0 };
  const running = probeCluster({
    name: "prod",
    probe: { ...probe, ...settings },
    api: wrap(api),
    reporter,
    observer: { ...untroubled, ...observer },
    signal: controller.signal,
  });
  async function stop() {
    controller.abort();
    await running;
    api.close();
  }
  onTestFinished(stop);
  return {
    reporter,
    stop,
    cluster: () => reporter.state().clusters.get("prod"),
    verdicts: () => reporter.ofType("cluster.observed"),
  };
}
