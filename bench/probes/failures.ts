import type { RecordedEvent } from "@/lib/core/events";
import { eachEvent } from "../harness/each-event";
import type { BenchServer } from "../harness/start-server";

/** The backend answers everything, so even one counted failure is a false one. */
export async function readFailures(server: BenchServer) {
  const found = { failures: [] as RecordedEvent[], stale: 0 };
  for await (const event of eachEvent(server)) {
    const isResult = event.type === "node.status" || event.type === "node.observed";
    if (isResult && event.reason !== "HTTP 200") found.failures.push(event);
    if (event.type === "node.stale") found.stale++;
  }
  return found;
}

export async function requireNoFailure(server: BenchServer): Promise<void> {
  const [failure] = (await readFailures(server)).failures;
  if (failure) throw new Error(`a probe failed: ${JSON.stringify(failure)}`);
}
