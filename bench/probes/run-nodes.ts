import { pause } from "@/server/util/signals";
import type { BenchContext } from "../harness/benchmark";
import { until } from "../harness/until";
import { followStarts, ON_TIME_SHARE } from "./punctuality";
import { serveNodes, type Load } from "./serve-nodes";
import type { Backend } from "../harness/start-backend";

/** The first results are all news, and recording them holds up the next round. */
const SETTLE_MS = 8000;
/** So does the collection that is forced here. */
const CATCH_UP_MS = 3000;

/** Serves so many nodes until each has been probed. `measure` tells of the time from then on. */
export async function runNodes(load: Load, backend: Backend, context: BenchContext) {
  const { nodes, interval } = load;
  const { signal } = context;
  const { requests } = await backend.count();
  const server = await serveNodes(load, backend, context);
  await until("the first probes", signal, async () => {
    await pause(250, signal);
    return (await backend.count()).requests - requests > nodes;
  });
  await pause(SETTLE_MS, signal);
  const { heapBytes: heapBefore } = await server.read("collect");
  await pause(CATCH_UP_MS, signal);

  const shareOnTime = await followStarts(server, "node");
  const before = await backend.count();
  async function measure() {
    const after = await backend.count();
    const probes = after.requests - before.requests;
    const rate = (probes * 1000) / (after.at - before.at);
    const share = await shareOnTime();
    // A probe that was never made is not among the late ones, so the backend must have seen them.
    const isOnTime = share >= ON_TIME_SHARE && rate >= (nodes / interval) * ON_TIME_SHARE;
    return { probes, rate, share, isOnTime };
  }
  return { server, heapBefore, measure };
}
