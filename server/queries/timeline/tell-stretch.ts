import type { State } from "@/lib/core/state";
import { narrator, type Listener } from "@/lib/timeline/narrate";
import { timelineEvents } from "@/lib/timeline/to-entry";
import { eachEvent } from "../recording";
import type { EventQuery, History } from "@/server/store/journal";
import type { Steps } from "@/server/util/steps";

const EVENTS_AT_A_TIME = 200;

/** Folds all but the object changes. The state to start from is read only if there are any. */
export function* tellStretch(
  history: History,
  start: () => State | undefined,
  bounds: Pick<EventQuery, "after" | "before" | "from" | "to">,
  listener: Listener,
): Steps {
  let narrate: ReturnType<typeof narrator> | undefined;
  let told = 0;
  for (const event of eachEvent(history, { ...bounds, types: timelineEvents })) {
    if (!narrate) {
      yield;
      const state = start();
      if (!state) return;
      narrate = narrator(state, listener, (at) => history.checkpoint(at));
    }
    narrate(event);
    if (told++ % EVENTS_AT_A_TIME === 0) yield;
  }
}
