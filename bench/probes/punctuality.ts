import type { BenchServer } from "../harness/start-server";

export const ON_TIME_SHARE = 0.99;
export const ON_TIME = "at least 99% start within 100 ms of their time";

export function percent(share: number): string {
  // Rounded down, so that a miss never reads as the target.
  return `${(Math.floor(share * 10_000) / 100).toFixed(2)}%`;
}

export async function scrape({ url }: BenchServer): Promise<string> {
  return (await fetch(`${url}/metrics`)).text();
}

/** The server's own count of the probes that it has started, and of those within 100 ms. */
async function readStarts(server: BenchServer, of: "node" | "cluster") {
  const metrics = await scrape(server);
  function within(seconds: string): number {
    const series = `watchglass_probe_start_delay_seconds_bucket{le="${seconds}",of="${of}"} `;
    const line = metrics.split("\n").find((each) => each.startsWith(series));
    if (line === undefined) throw new Error(`/metrics has no ${series}`);
    return Number(line.slice(series.length));
  }
  return { started: within("+Inf"), onTime: within("0.1") };
}

/** Resolves with a function that gives the share of the probes from now on that start on time. */
export async function followStarts(server: BenchServer, of: "node" | "cluster") {
  const before = await readStarts(server, of);
  return async () => {
    const after = await readStarts(server, of);
    return (after.onTime - before.onTime) / (after.started - before.started);
  };
}
