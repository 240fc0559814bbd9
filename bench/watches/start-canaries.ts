import { readFile } from "node:fs/promises";
import { groupBy } from "@/lib/util/group-by";
import type { BenchContext } from "../harness/benchmark";
import { startBackend, upstreamsOn } from "../harness/start-backend";

const CANARIES = 200;
const INTERVAL_MS = 1000;

/** Nodes to probe. nginx notes when each probe comes, since this process is too busy to. */
export async function startCanaries(context: BenchContext) {
  const { addresses, logFile } = await startBackend(context, { logs: true });

  /** When each node was probed. */
  async function readArrivals(): Promise<number[][]> {
    const probes = [...(await readFile(logFile, "utf8")).matchAll(/^([\d.]+) (\/canary-\d+)\n/gm)];
    return [...groupBy(probes, ([, , path]) => path).values()].map((lines) =>
      lines.map(([, seconds]) => Number(seconds) * 1000),
    );
  }

  return {
    upstreams: upstreamsOn(addresses.slice(0, 1), CANARIES, INTERVAL_MS / 1000, "canary"),
    /** A node's first probe is off its beat. */
    areOnTheirBeat: async () =>
      (await readArrivals()).filter((times) => times.length > 1).length === CANARIES,
    /** In ms past the interval, for each probe since a moment, and for each that is overdue now. */
    async latenessSince(since: number): Promise<number[]> {
      const now = Date.now();
      return (await readArrivals()).flatMap((times) =>
        times.flatMap((at, index) => {
          const next = times[index + 1];
          const lateMs = Math.max(0, (next ?? now) - at - INTERVAL_MS);
          return (next === undefined ? lateMs > 0 : next >= since) ? lateMs : [];
        }),
      );
    },
  };
}
