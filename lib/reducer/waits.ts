import type { EventOf } from "../events";
import type { Draft } from "./draft";

export function applyWaitEvent(
  draft: Draft,
  event: EventOf<"wait.started" | "wait.observed" | "wait.ended">,
): void {
  draft.waits.set(event.wait, { id: event.wait });
}
