import type { EventType, RecordedEvent } from "@/lib/events";

export interface EventQuery {
  /** Both bounds are exclusive. */
  after?: number;
  before?: number;
  limit: number;
  order?: "asc" | "desc";
  types?: readonly EventType[];
  watch?: string;
  key?: string;
}

/** Where events are kept. This is all that the rest of the server knows of storage. */
export interface Journal {
  /** Commits all of the events, or throws and commits none. */
  append(events: readonly RecordedEvent[]): void;
  read(query: EventQuery): RecordedEvent[];
  close(): void;
}
