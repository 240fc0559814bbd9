import { expect, onTestFinished, test, vi } from "vitest";
import { CollectingReporter } from "@/test/collecting-reporter";
import { Observer } from "@/server/probing/observer";
import { probeCluster } from "./probe-cluster";

test("clusters that start together take turns within one interval, and then keep them", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const stopper = new AbortController();
  const { signal } = stopper;
  const reporter = new CollectingReporter();
  const observer = new Observer(reporter, signal);
  const probe = { interval: 1000, timeout: 1000, failureThreshold: 0, successThreshold: 0 };
  const began = performance.now();

  const askedAt = [0, 2, 41].map((place) => {
    const times = [];
    async function get(path) {
      if (path === "/readyz") times.push(performance.now() - began);
      throw new Error("down");
    }
    void probeCluster({
      name: `c${place}`,
      probe,
      place,
      api: { get },
      reporter,
      observer,
      signal,
    });
    return times;
  });
  await vi.advanceTimersByTimeAsync(1500);
  stopper.abort();
  expect(askedAt).toEqual([
    [0, 1000],
    [50, 1050],
    [25, 1025],
  ]);
});
