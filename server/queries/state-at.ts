import type { RecordedEvent } from "@/lib/core/events";
import { isoTime } from "@/lib/model/model";
import { duringGap, reduce } from "@/lib/core/reduce";
import type { State } from "@/lib/core/state";
import { RECENT_MS } from "@/lib/model/trail";
import type { EventQuery, History } from "../store/journal";

const PAGE = 2000;

/** Every matching event, oldest first, without holding them all at once. */
export function* eachEvent(
  history: History,
  query: Omit<EventQuery, "limit" | "order">,
): Generator<RecordedEvent> {
  let page = history.read({ ...query, limit: PAGE });
  yield* page;
  while (page.length === PAGE) {
    page = history.read({ ...query, after: page.at(-1)?.seq, limit: PAGE });
    yield* page;
  }
}

/** The fold of every event up to a moment. Absent for a moment before the oldest that is kept. */
export function foldUpTo(history: History, at: number): State | undefined {
  const start = history.checkpoint(at);
  return start && reduce(start, eachEvent(history, { after: start.seq, to: at }));
}

/** Everything as it stood at a moment. A gap is only recorded after it, so it is looked up too. */
export function stateAt(history: History, at: number): State | undefined {
  const folded = foldUpTo(history, at);
  if (!folded) return undefined;
  const gaps = history.gaps({ from: at - RECENT_MS, to: at });
  const state = { ...folded, at: isoTime(at), gaps };
  const gap = gaps.find(({ from, to }) => Date.parse(from) < at && at < Date.parse(to));
  return gap ? duringGap(state, gap) : state;
}
