import type { RecordedEvent } from "@/lib/core/events";
import type { EventsPage } from "@/lib/protocol/answers";
import type { BenchServer } from "./start-server";

/** All that the server has journalled, oldest first. */
export async function* eachEvent(server: BenchServer): AsyncGenerator<RecordedEvent> {
  for (let after: number | undefined = 0; after !== undefined;) {
    const page: EventsPage = await server.get(`events?after=${after}&limit=1000`);
    yield* page.events;
    after = page.events.at(-1)?.seq;
  }
}
