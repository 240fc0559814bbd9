import type { RecordedEvent } from "../core/events";
import type { State } from "../core/state";
import { SubjectFollower, type Turn } from "./follow-subjects";
import type { Entry } from "./timeline";
import { eventEntry, faultEntry } from "./to-entry";

/** Hears all that the timeline takes from events, in order. */
export interface Listener {
  /** A turn may be dated back, from the moment `toldAt` of the event that told of it. */
  onTurn(turn: Turn, toldAt: number): void;
  onEntry(entry: Entry): void;
  onEvent(event: RecordedEvent): void;
}

/** Folds events onto a state, and tells of them. `checkpointAt` gives the one before a moment. */
export function narrator(
  start: State,
  listener: Listener,
  checkpointAt: (at: number) => State | undefined,
): (event: RecordedEvent) => void {
  let toldAt = Date.parse(start.at);
  let id = "";
  let told = 0;
  const follower = new SubjectFollower(start, {
    onTurn: (turn) => listener.onTurn(turn, toldAt),
    onFault: (...news) =>
      listener.onEntry({ ...faultEntry(...news), id: `${id}.${++told}`, at: toldAt }),
  });
  return (event) => {
    toldAt = Date.parse(event.at);
    [id, told] = [String(event.seq), 0];
    // An upstream is named as it was before the event, which may remove it.
    const entry = eventEntry(event, follower.upstreams);
    if (entry) listener.onEntry(entry);
    listener.onEvent(event);

    const restated = event.type === "recording.resumed" && checkpointAt(toldAt);
    if (restated && restated.seq >= event.seq) follower.restate(restated);
    else follower.follow(event);
  };
}
