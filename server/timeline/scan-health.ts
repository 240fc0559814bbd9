import { setImmediate as breathe } from "node:timers/promises";
import type { Interval } from "@/lib/recent/spans";
import { SubjectFollower } from "@/lib/timeline/follow-subjects";
import { HINDSIGHT_MS, type Entry } from "@/lib/timeline/timeline";
import { eventEntry, timelineEvents } from "@/lib/timeline/to-entry";
import type { Tracks } from "@/lib/timeline/tracks";
import { Troubles } from "@/lib/timeline/troubles";
import { contains } from "@/lib/timeline/zoom";
import { eachEvent } from "../history/state-at";
import type { History } from "../journal/journal";

const BREATHE_EVERY_MS = 8;

interface Listeners {
  tracks: Tracks;
  onEntry: (entry: Entry) => void;
}

/** Folds all but the object changes, from the checkpoint before a range to just past its end. */
export async function scanHealth(
  history: History,
  range: Interval,
  { tracks, onEntry }: Listeners,
  signal: AbortSignal,
): Promise<Troubles> {
  const start = history.checkpoint(range.from - 1) ?? history.checkpoint(range.from);
  const troubles = new Troubles(start ? Date.parse(start.run.startedAt) : 0);
  if (!start || range.from > range.to) return troubles;

  let inHindsight = false;
  const follower = new SubjectFollower(start, (turn) => {
    tracks.add(turn);
    if (!inHindsight) troubles.addTurn(turn);
  });
  const query = { from: Date.parse(start.at), to: range.to + HINDSIGHT_MS, types: timelineEvents };
  let breathedAt = performance.now();

  for (const event of eachEvent(history, query)) {
    const at = Date.parse(event.at);
    inHindsight = at > range.to;
    // An upstream is named as it was before the event, which may remove it.
    const entry = contains(range, at) && eventEntry(event, follower.upstreams);
    if (entry) onEntry(entry);
    if (!inHindsight) troubles.addEvent(event);

    const restated = event.type === "recording.resumed" && history.checkpoint(at);
    if (restated && restated.seq >= event.seq) follower.restate(restated);
    else follower.follow(event);

    if (performance.now() - breathedAt < BREATHE_EVERY_MS) continue;
    await breathe(undefined, { signal });
    breathedAt = performance.now();
  }
  return troubles;
}
