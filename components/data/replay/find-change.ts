import { describeEvent, healthEvents } from "@/lib/core/describe";
import type { EventType, RecordedEvent } from "@/lib/core/events";
import { isoTime } from "@/lib/model/fields";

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
