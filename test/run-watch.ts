import { expect, onTestFinished } from "vitest";
import { WatchLoop } from "@/server/sources/watch/watch-loop";
import { CollectingReporter } from "./collecting-reporter";

/** For tests that are not about the backoff. Its first step is kept, so it is no hot loop. */
export const briefPauses = { maxPauseMs: 500 };

/** Runs the real loop over a source until the test ends. */
export function runWatch(source, options = {}) {
  const reporter = new CollectingReporter();
  const stopper = new AbortController();
  const spec = { kind: "etcd", target: "test" } as const;
  const loop = new WatchLoop({ id: "w", spec, source, reporter, auditMs: Infinity, ...options });
  const running = loop.run(stopper.signal);
  const stop = () => {
    stopper.abort();
    return running;
  };
  onTestFinished(stop);

  const state = () => reporter.state().watches.get("w");
  return {
    reporter,
    state,
    stop,
    keys: () => [...loop.cache.entries.keys()].sort(),
    objects: () => [...loop.cache.entries.values()],
    /** Each change as `added /a`, with a `?` after an inferred one. */
    changes: () =>
      reporter
        .ofType("object.changed")
        .map(({ change, key, inferred }) => `${change} ${key}${inferred ? "?" : ""}`),
    resyncs: () => reporter.ofType("watch.resynced"),
    statuses: () => reporter.ofType("watch.status"),
    errors: () => reporter.ofType("watch.status").flatMap(({ error }) => error ?? []),
    until: (status) => expect.poll(() => state().status).toBe(status),
    /** How long the watch went on saying `live` after `since`, by the events' own times. */
    liveAfter(since) {
      const left = reporter
        .ofType("watch.status")
        .find(({ from, at }) => from === "live" && Date.parse(at) >= since);
      return Date.parse(left.at) - since;
    },
  };
}
