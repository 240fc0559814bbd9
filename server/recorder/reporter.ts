import type { EventBody } from "@/lib/core/events";
import type { StoredObject } from "../store/journal";

/** Something was seen just now, changed or not. It feeds freshness and roll-ups. */
export type Sighting =
  | { of: "watch"; id: string; revision: string }
  /** With `ageMs`, it was seen that long ago. */
  | { of: "node"; key: string; latencyMs?: number; ageMs?: number }
  | { of: "cluster"; name: string; latencyMs?: number };

/** All that a source knows of the rest of the server. */
export interface Reporter {
  /** A `watch.listed` comes with its objects, which are kept but are not events. */
  emit(event: EventBody, baseline?: readonly StoredObject[]): void;
  sighted(sighting: Sighting): void;
}
