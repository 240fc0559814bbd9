import { formatNumber } from "@/lib/util/format";
import type { BenchServer } from "./start-server";

export const ms = (value: number) => `${formatNumber(value < 10 ? value : Math.round(value))} ms`;

export const mib = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/** Runs `work`, and says what it cost the server. */
export async function costOf<Result>(server: BenchServer, work: () => Promise<Result>) {
  const before = await server.read();
  const result = await work();
  const { cpuMs, longestStallMs, rssBytes } = await server.read();
  return {
    result,
    cpuMs: cpuMs - before.cpuMs,
    longestStallMs,
    rssBytes: [before.rssBytes, rssBytes],
  };
}
