import { Counter, type Registry } from "prom-client";
import type { RecordedEvent } from "@/lib/core/events";
import { resyncCause } from "@/lib/kinds/watch/watch";

/** The counters that follow the events. Each starts at 0, so that `increase` sees its first step. */
export function eventMetrics(registry: Registry): (events: readonly RecordedEvent[]) => void {
  const counter = (name: string, help: string, labelNames: string[] = []) =>
    new Counter({ name: `watchglass_${name}_total`, help, labelNames, registers: [registry] });
  const all = counter("events", "Events of every type.");
  const changes = counter("watch_changes", "Changes of a watch's objects.", ["watch"]);
  const resyncs = counter("watch_resyncs", "Resyncs of a watch.", ["watch", "cause"]);
  const unobserved = counter(
    "unobserved_seconds",
    "Time in which Watchglass could not observe, or could not record.",
    ["cause"],
  );
  for (const cause of ["stall", "sleep", "resources", "unrecorded"]) unobserved.inc({ cause }, 0);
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
