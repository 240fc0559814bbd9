import type { Interval } from "@/lib/timeline/spans";
import type { State } from "@/lib/core/state";
import { CHAPTER_EDITION, chapterReader, type Chapter, type Crowd } from "@/lib/timeline/chapter";
import { SubjectFollower } from "@/lib/timeline/follow-subjects";
import type { Listener } from "@/lib/timeline/narrate";
import { HINDSIGHT_MS, type Entry } from "@/lib/timeline/timeline";
import type { Tracks } from "@/lib/timeline/tracks";
import { Troubles } from "@/lib/timeline/troubles";
import { contains } from "@/lib/timeline/zoom";
import { Refusal } from "@/server/util/errors";
import type { History } from "@/server/store/journal";
import { runGently, type Steps } from "@/server/util/steps";
import { tellStretch } from "./tell-stretch";

interface Listeners {
  tracks: Tracks;
  onEntry: (entry: Entry) => void;
  /** Says whether it has taken a crowd as a whole. If not, each of its entries goes to `onEntry`. */
  onCrowd?: (crowd: Crowd) => boolean;
}

/** Goes through all but the object changes, from the checkpoint before a range to just past its end. */
export async function scanHealth(
  history: History,
  range: Interval,
  { tracks, onEntry, onCrowd }: Listeners,
  signal: AbortSignal,
): Promise<Troubles> {
  const start = history.checkpoint(range.from - 1) ?? history.checkpoint(range.from);
  const troubles = new Troubles(start ? Date.parse(start.run.startedAt) : 0);
  if (!start || range.from > range.to) return troubles;

  const listener: Listener = {
    onTurn(turn, toldAt) {
      tracks.add(turn);
      if (toldAt <= range.to) troubles.addTurn(turn);
    },
    onEntry(entry) {
      if (contains(range, entry.at)) onEntry(entry);
    },
    onEvent(event) {
      if (Date.parse(event.at) <= range.to) troubles.addEvent(event);
    },
  };
  function isDealtWith(crowd: Crowd): boolean {
    if (crowd.to < range.from || crowd.from > range.to) return true;
    return contains(range, crowd.from) && contains(range, crowd.to) && onCrowd?.(crowd) === true;
  }
  await runGently(tell(history, start, range.to + HINDSIGHT_MS, listener, isDealtWith), signal);
  return troubles;
}

/** From chapters where they have been written, and from the events where they have not. */
function* tell(
  history: History,
  start: State,
  to: number,
  listener: Listener,
  isDealtWith: (crowd: Crowd) => boolean,
): Steps {
  const from = Date.parse(start.at);
  yield;
  new SubjectFollower(start, { onTurn: (turn) => listener.onTurn(turn, from) }).announce();
  // The checkpoint holds these already, but they may be in the range, and so are to be listed.
  yield* tellStretch(history, () => start, { from, before: start.seq + 1 }, listener);

  let after = start.seq;
  function stateNow(): State {
    const state = after === start.seq ? start : history.checkpointAfter(after);
    // To stop here would draw the last known states as if they had lasted.
    if (!state)
      throw new Refusal("unavailable", "that part of the history was being pruned: ask again");
    return state;
  }
  const retell = chapterReader(listener, to);
  for (const stretch of history.summarised(CHAPTER_EDITION, after, to)) {
    const chapter = stretch.after === after && (history.summary(stretch) as Chapter | undefined);
    if (!chapter) break;
    retell(chapter);
    for (const crowd of chapter.crowds) {
      if (isDealtWith(crowd)) continue;
      const entries = history.summaryPart(stretch, crowd.kind) as Entry[] | undefined;
      for (const entry of entries ?? []) listener.onEntry(entry);
    }
    after = stretch.through;
    yield;
  }
  yield* tellStretch(history, stateNow, { after, to }, listener);
}
