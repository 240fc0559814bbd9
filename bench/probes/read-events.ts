import type { RecordedEvent } from "@/lib/events";
import type { BenchServer } from "../harness/start-server";

/** All that the server has journalled. */
export async function readEvents(server: BenchServer): Promise<RecordedEvent[]> {
  const all: RecordedEvent[] = [];
  for (;;) {
    const route = `events?after=${all.at(-1)?.seq ?? 0}&limit=1000`;
    const { events } = await server.get<{ events: RecordedEvent[] }>(route);
    if (events.length === 0) return all;
    all.push(...events);
  }
}

/** The backend answers everything, so even one counted failure is a false one. */
export function isFailure(event: RecordedEvent): boolean {
  const isResult = event.type === "node.status" || event.type === "node.observed";
  return isResult && event.reason !== "HTTP 200";
}

export async function requireNoFailure(server: BenchServer): Promise<void> {
  const failure = (await readEvents(server)).find(isFailure);
  if (failure) throw new Error(`a probe failed: ${JSON.stringify(failure)}`);
}
