import {
  eventSchema,
  type EventBody,
  type EventOf,
  type EventType,
  type RecordedEvent,
} from "@/lib/core/events";
import { reduce } from "@/lib/core/reduce";
import { emptyState, type State } from "@/lib/core/state";
import type { Reporter, Sighting } from "@/server/recorder/reporter";

/** Stands where the recorder does, and throws on an event that the schema refuses. */
export class CollectingReporter implements Reporter {
  readonly events: RecordedEvent[] = [];
  readonly sightings: Sighting[] = [];
  private folded = emptyState;

  emit(body: EventBody): void {
    const event = { seq: this.events.length + 1, at: new Date().toISOString(), ...body };
    // Through JSON, as in the journal: a test sees what a reader would.
    this.events.push(eventSchema.parse(JSON.parse(JSON.stringify(event))));
  }

  sighted(sighting: Sighting): void {
    this.sightings.push(sighting);
  }

  ofType<Type extends EventType>(type: Type): EventOf<Type>[] {
    return this.events.filter((event): event is EventOf<Type> => event.type === type);
  }

  /** The events so far, folded. Sightings are not applied. */
  state(): State {
    this.folded = reduce(this.folded, this.events.slice(this.folded.seq));
    return this.folded;
  }
}
