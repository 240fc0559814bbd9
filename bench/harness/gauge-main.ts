// Loaded into the server under test with --import. It answers each message with a reading.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { isMainThread } from "node:worker_threads";

export interface Reading {
  /** User and system, of all its threads, since the start. */
  cpuMs: number;
  rssBytes: number;
  /** Since the start. */
  peakRssBytes: number;
  heapBytes: number;
  /** The longest that the event loop was held since the reading before. */
  longestStallMs: number;
}

const RESOLUTION_MS = 10;
const delay = monitorEventLoopDelay({ resolution: RESOLUTION_MS });
// Threads are given the same --import.
if (isMainThread) delay.enable();

process.on("message", (message) => {
  const longestStallMs = Math.max(0, delay.max / 1e6 - RESOLUTION_MS);
  if (message === "collect") globalThis.gc?.();
  delay.reset();
  const { user, system } = process.cpuUsage();
  const { rss: rssBytes, heapUsed: heapBytes } = process.memoryUsage();
  const cpuMs = (user + system) / 1000;
  const peakRssBytes = process.resourceUsage().maxRSS * 1024;
  const reading: Reading = { cpuMs, rssBytes, peakRssBytes, heapBytes, longestStallMs };
  process.send?.(reading);
});
// However the harness dies, this process goes with it. The channel alone must not keep it alive.
process.on("disconnect", () => process.kill(process.pid, "SIGTERM"));
process.channel?.unref();
