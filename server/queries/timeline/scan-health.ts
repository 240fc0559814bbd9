import { describeEvent } from "@/lib/core/describe";
import { emptyState, type State } from "@/lib/core/state";
import { timelineEvents } from "@/lib/timeline/entries";
import type { Tracks } from "@/lib/timeline/lanes";
import {
  SUMMARY_EDITION,
  summaryReader,
  summaryWriter,
  type EntryBatch,
  type TimelineSummary,
} from "@/lib/timeline/summary";
import { HINDSIGHT_MS, type TimelineEntry } from "@/lib/timeline/timeline";
import { Troubles } from "@/lib/timeline/troubles";
import { eventFollower, RowFollower, type TimelineListener } from "@/lib/timeline/turns";
import { contains, type Interval } from "@/lib/util/interval";
import type { EventQuery, History, Journal } from "@/server/store/journal";
import { Refusal } from "@/server/util/errors";
import { runGently, type Steps } from "@/server/util/steps";
import { eachEvent, scanStart } from "../recording";
import { tallyChanges } from "./changes";
import type { RangeLabels } from "./range-labels";

interface Listeners {
  tracks: Tracks;
  onEntry: (entry: TimelineEntry) => void;
  /** Says whether it has taken a batch as a whole. If not, each of its entries goes to `onEntry`. */
  onBatch?: (batch: EntryBatch) => boolean;
  /** Set under a label selector. What it leaves out is not heard of. */
  only?: RangeLabels;
}

/** Goes through all but the object changes, from the lead-up to a range to just past its end. */
export async function scanHealth(
  history: History,
  range: Interval,
  { tracks, onEntry, onBatch, only }: Listeners,
  signal: AbortSignal,
): Promise<Troubles> {
  const start = scanStart(history, range.from);
  const troubles = new Troubles(start ?? emptyState);
  if (!start || range.from > range.to) return troubles;

  const listener: TimelineListener = {
    onTurn(turn, toldAt) {
      if (only && !only.hasMember(turn.member)) return;
      tracks.add(turn);
      if (toldAt <= range.to) troubles.addTurn(turn);
    },
    onEntry(entry) {
      if (contains(range, entry.at) && (!only || only.hasEvent(entry))) onEntry(entry);
    },
    onEvent(event) {
      if (only && !only.hasEvent(describeEvent(event, emptyState.upstreams) ?? {})) return;
      if (Date.parse(event.at) <= range.to) troubles.addEvent(event);
    },
  };
  function isDealtWith(batch: EntryBatch): boolean {
    if (batch.to < range.from || batch.from > range.to) return true;
    return contains(range, batch.from) && contains(range, batch.to) && onBatch?.(batch) === true;
  }
  await runGently(tell(history, start, range.to + HINDSIGHT_MS, listener, isDealtWith), signal);
  return troubles;
}

/** Gives only the turns, of the same stretch. */
export async function scanTurns(
  history: History,
  range: Interval,
  onTurn: TimelineListener["onTurn"],
  signal?: AbortSignal,
): Promise<void> {
  const start = scanStart(history, range.from);
  if (!start || range.from > range.to) return;
  const listener = { onTurn, onEntry: () => undefined, onEvent: () => undefined };
  await runGently(
    tell(history, start, range.to + HINDSIGHT_MS, listener, () => true),
    signal,
  );
}

/** From summaries where they have been written, and from the events where they have not. */
function* tell(
  history: History,
  start: State,
  to: number,
  listener: TimelineListener,
  isDealtWith: (batch: EntryBatch) => boolean,
): Steps {
  const from = Date.parse(start.at);
  yield;
  new RowFollower(start, { onTurn: (turn) => listener.onTurn(turn, from) }).announce();
  // The checkpoint holds these already, but they may be in the range, and so are to be listed.
  const onlyEntries = { ...listener, onEvent: () => undefined };
  yield* followEvents(history, () => start, { from, before: start.seq + 1 }, onlyEntries);

  let after = start.seq;
  function stateNow(): State {
    const state = after === start.seq ? start : history.checkpointAfter(after);
    // To stop here would draw the last known states as if they had lasted.
    if (!state)
      throw new Refusal("unavailable", "that part of the history was being pruned: ask again");
    return state;
  }
  const retell = summaryReader(listener, to);
  for (const segment of history.summarised(SUMMARY_EDITION, after, to)) {
    const summary =
      segment.after === after && (history.summary(segment) as TimelineSummary | undefined);
    if (!summary) break;
    retell(summary);
    for (const batch of summary.batches) {
      if (isDealtWith(batch)) continue;
      const entries = history.summaryPart(segment, batch.kind) as TimelineEntry[] | undefined;
      for (const entry of entries ?? []) listener.onEntry(entry);
    }
    after = segment.through;
    yield;
  }
  yield* followEvents(history, stateNow, { after, to }, listener);
}

const EVENTS_AT_A_TIME = 20;

/** Folds all but the object changes. The state to start from is read only if there are any. */
function* followEvents(
  history: History,
  start: () => State | undefined,
  bounds: Pick<EventQuery, "after" | "before" | "from" | "to">,
  listener: TimelineListener,
): Steps {
  let follow: ReturnType<typeof eventFollower> | undefined;
  let told = 0;
  for (const event of eachEvent(history, { ...bounds, types: timelineEvents })) {
    if (!follow) {
      yield;
      const state = start();
      if (!state) return;
      follow = eventFollower(state, listener, (at) => history.checkpoint(at));
    }
    follow(event);
    if (told++ % EVENTS_AT_A_TIME === 0) yield;
  }
}

/** Writes the oldest summary that is missing, and says whether there was one. */
export function* writeSummary(journal: Journal): Steps<boolean> {
  const segment = journal.unsummarised(SUMMARY_EDITION);
  if (!segment) return false;
  const { after, through, from } = segment;
  const writer = summaryWriter(from);
  const start = () => journal.checkpointAfter(after);
  yield* followEvents(journal, start, { after, before: through + 1 }, writer);
  const changes = yield* tallyChanges(journal, segment);
  const { summary: body, members: parts } = writer.finish();
  yield* journal.addSummary(segment, { edition: SUMMARY_EDITION, body, parts, changes });
  yield;
  return true;
}
