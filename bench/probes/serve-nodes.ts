import type { BenchContext } from "../harness/benchmark";
import { upstreamsOn } from "../harness/start-backend";
import { startServer } from "../harness/start-server";

export interface Load {
  nodes: number;
  /** Seconds. */
  interval: number;
}

/** A server that has rendered a page, as any in use has: from then on Next.js costs memory and CPU. */
export async function serveNodes(load: Load, addresses: string[], context: BenchContext) {
  const upstreams = upstreamsOn(addresses, load.nodes, load.interval);
  const server = await startServer({ upstreams }, context);
  const page = await fetch(server.url, { signal: context.signal });
  if (!page.ok) throw new Error(`the dashboard got ${page.status}`);
  await page.text();
  return server;
}
