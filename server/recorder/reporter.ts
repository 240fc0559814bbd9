import type { EventBody } from "@/lib/events";

/** Something was seen just now, changed or not. It feeds freshness and roll-ups. */
export type Sighting =
  | { of: "watch"; id: string; revision: string }
  | { of: "node"; key: string; latencyMs?: number }
  | { of: "cluster"; name: string; latencyMs?: number };

/** All that a source knows of the rest of the server. */
export interface Reporter {
  emit(event: EventBody): void;
  sighted(sighting: Sighting): void;
}
