import type { State } from "../core/state";
import type { Place } from "./place";

/** How an alert stands once its fault is no longer found. Only `well` and `removed` can end it. */
export type Ending = { is: "well" } | { is: "unsure" | "removed"; why: string };

export const well: Ending = { is: "well" };
export const unsure = (why: string): Ending => ({ is: "unsure", why });
export const removed = (why = "it was removed"): Ending => ({ is: "removed", why });

/** One kind of alert. Only a fault makes one fire, so nothing can page that is not on screen. */
export interface AlertRule {
  kind: string;
  /** The kinds of fault that it pages for, if not the one of its own name. */
  faults?: readonly string[];
  /**
   * A fault that does not page, but turns into this alert when a threshold has run. What it explains
   * waits for that. `began` is the earliest that the trouble can have begun, in epoch ms.
   */
  follows?: { fault: string; began: (subject: string, state: State) => number | undefined };
  /** When its subject was first seen to fail, where a threshold must run before that is a fault. */
  firstSeen?: (subject: string, state: State) => string | undefined;
  label: string;
  /** `critical` fails requests, or blinds us. `warning` is what redundancy is for. */
  severity: "critical" | "warning";
  /** Why a fault that stands does not count towards a page at this moment. */
  excuse?: (subject: string, state: State, now: number) => string | undefined;
  /** It is also asked about subjects that have left the state. */
  ending: (subject: string, state: State) => Ending;
  place: (subject: string) => Place;
}
