import { useEffect, useRef, useState } from "react";
import { describeEvent, healthEvents } from "@/lib/core/describe";
import type { EventType, RecordedEvent } from "@/lib/core/events";
import { isoTime } from "@/lib/model/fields";
import type { EventsPage } from "@/lib/protocol/answers";
import { fetchApi, reasonOf } from "../stream/fetch-api";
import { useServerTime } from "../stream/use-live";
import { useRecording, useReplay } from "./use-replay";

const PAGE = 100;

export const changeEvents: EventType[] = [...healthEvents, "object.changed"];

export interface Step {
  direction: "earlier" | "later";
  /** Passes over the changes of objects, of which a busy watch has many. */
  healthOnly?: boolean;
}

export interface ChangeQuery {
  type: string;
  limit: number;
  order: "asc" | "desc";
  from?: string;
  to?: string;
  after?: number;
  before?: number;
}

/** The time of the nearest change on one side of a moment. Bookkeeping is no change. */
export async function findChange(
  read: (query: ChangeQuery) => Promise<RecordedEvent[]>,
  at: number,
  { direction, healthOnly }: Step,
): Promise<number | undefined> {
  const kinds = { type: (healthOnly ? healthEvents : changeEvents).join(","), limit: PAGE };
  let seq: number | undefined;
  for (;;) {
    const page = await read(
      direction === "later"
        ? { ...kinds, order: "asc", from: isoTime(at + 1), after: seq }
        : { ...kinds, order: "desc", to: isoTime(at - 1), before: seq },
    );
    const change = page.find((event) => describeEvent(event, new Map()));
    if (change) return Date.parse(change.at);
    if (page.length < PAGE) return undefined;
    seq = page.at(-1)?.seq;
  }
}

/** A key that is held down must not go on stepping long after it is let go. */
const MOST_WAITING = 4;

/** Moves the cursor from change to change. Quick presses are taken in turn. */
export function useSteps() {
  const { at, seek } = useReplay();
  const { path } = useRecording();
  const serverTime = useServerTime();
  const [stuck, setStuck] = useState<{ at: number | undefined; why: string }>();
  const walk = useRef<{ at: number; steps: Step[]; stop: AbortController }>(undefined);

  // Once anything else has moved the cursor, an answer that is still to come would undo that.
  useEffect(() => {
    if (walk.current?.at !== at) walk.current?.stop.abort();
  }, [at]);
  useEffect(() => () => walk.current?.stop.abort(), [path]);

  async function take(first: Step, from: number) {
    const own = { at: from, steps: [first], stop: new AbortController() };
    const { signal } = own.stop;
    const read = async (query: ChangeQuery) =>
      (await fetchApi<EventsPage>(path("events"), { ...query }, signal)).events;
    walk.current = own;
    try {
      for (let step = own.steps.shift(); step; step = own.steps.shift()) {
        const found = await findChange(read, own.at, step);
        signal.throwIfAborted();
        if (found === undefined) throw new Error(`No ${step.direction} change is recorded`);
        seek((own.at = found));
      }
    } catch (error) {
      if (error instanceof Error && !signal.aborted) setStuck({ at: own.at, why: reasonOf(error) });
    } finally {
      own.stop.abort();
    }
  }

  function step(wanted: Step) {
    const present = serverTime();
    // The newest change may be the very last thing that was heard.
    const from = at ?? (present === undefined ? undefined : present + 1);
    if (walk.current?.stop.signal.aborted === false) {
      if (walk.current.steps.length < MOST_WAITING) walk.current.steps.push(wanted);
    } else if (from !== undefined) {
      setStuck(undefined);
      void take(wanted, from);
    }
  }

  return { step, stuck: stuck?.at === at ? stuck?.why : undefined };
}
