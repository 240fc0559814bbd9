import type { Snapshot } from "@/lib/core/state";
import type { ObjectsPage } from "@/lib/protocol/answers";
import type { BenchServer } from "../harness/start-server";
import { until } from "../harness/until";

/** Waits until a watch is live with so many objects. */
export async function untilLive(
  server: BenchServer,
  watch: string,
  objects: number,
  signal: AbortSignal,
): Promise<void> {
  // The state is asked for last, since with many nodes it is far from free.
  await until(`${watch} to be live with ${objects} objects`, signal, async () => {
    const page = await server.get<ObjectsPage>(`objects?watch=${watch}&limit=1`).catch(() => null);
    if (page?.total !== objects) return false;
    const { watches } = await server.get<Snapshot>("state");
    return watches.some(({ id, status }) => id === watch && status === "live");
  });
}
