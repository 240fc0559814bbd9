import { z } from "zod";
import { kinds } from "../kinds";
import { runEvents } from "../kinds/run/run";
import type { ChangeDigest } from "../kinds/watch/watch";

export const eventSchema = z.discriminatedUnion("type", [
  ...runEvents,
  ...Object.values(kinds).flatMap(({ events }) => [...events]),
]);

export type RecordedEvent = z.infer<typeof eventSchema>;
export type EventType = RecordedEvent["type"];
export type EventOf<Type extends EventType> = Extract<RecordedEvent, { type: Type }>;

/** An event as a source emits it. The recorder adds `seq` and `at`. */
export type EventBody = { [Type in EventType]: Omit<EventOf<Type>, "seq" | "at"> }[EventType];

export type StreamEvent = RecordedEvent | ChangeDigest;

/**
 * Replaces each watch's run of object changes with one digest. Folding the result gives the same
 * state as folding the events, so a browser stays exact without receiving every object.
 */
export function digest(events: readonly RecordedEvent[]): StreamEvent[] {
  const result: StreamEvent[] = [];
  const runs = new Map<string, ChangeDigest>();

  for (const event of events) {
    if (event.type !== "object.changed") {
      // Any other event may read or set what a change does, so no run reaches across one.
      runs.clear();
      result.push(event);
      continue;
    }
    const { seq, at, watch, key, revision, change, inferred } = event;
    const last = { seq, at, key, revision, change };
    let run = runs.get(watch);
    if (run?.inferred !== inferred) {
      run = { type: "objects.digest", watch, inferred, added: 0, modified: 0, deleted: 0, ...last };
      runs.set(watch, run);
      result.push(run);
    }
    Object.assign(run, last);
    run[change] += 1;
  }
  return result.sort((a, b) => a.seq - b.seq);
}
