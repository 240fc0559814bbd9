import { formatNumber } from "@/lib/format";
import type { BenchServer } from "../harness/start-server";

export const ms = (value: number) => `${formatNumber(value < 10 ? value : Math.round(value))} ms`;

/** Runs `work`, and says how long it took and what it cost the server. */
export async function costOf<Result>(server: BenchServer, work: () => Promise<Result>) {
  const before = await server.read();
  const started = performance.now();
  const result = await work();
  const wallMs = performance.now() - started;
  const { cpuMs, longestStallMs, rssBytes } = await server.read();
  return {
    result,
    wallMs,
    cpuMs: cpuMs - before.cpuMs,
    longestStallMs,
    rssBytes: [before.rssBytes, rssBytes],
  };
}
