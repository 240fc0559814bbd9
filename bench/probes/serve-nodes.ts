import type { BenchContext } from "../harness/benchmark";
import { upstreamsOn, type Backend } from "../harness/start-backend";
import { startServer, type BenchServer } from "../harness/start-server";

export interface Load {
  nodes: number;
  /** Seconds. */
  interval: number;
  /** Beside those on the backend. */
  others?: object[];
  /** Today's server, unless it is `startLastRelease`. */
  start?: typeof startServer;
}

export async function serveNodes(
  load: Load,
  { addresses, caFile }: Backend,
  context: BenchContext,
) {
  const { nodes, interval, others = [], start = startServer } = load;
  const upstreams = upstreamsOn(addresses, nodes, interval).map(({ checks, ...upstream }) => ({
    ...upstream,
    checks: { active: { ...checks.active, type: caFile ? "https" : "http" } },
  }));
  // The server inherits it.
  if (caFile) process.env.NODE_EXTRA_CA_CERTS = caFile;
  const server = await start({ upstreams: [...upstreams, ...others] }, context).finally(
    () => caFile && delete process.env.NODE_EXTRA_CA_CERTS,
  );
  await renderPage(server, context);
  return server;
}

/** Any server in use has rendered a page, and from then on Next.js costs memory and CPU. */
export async function renderPage({ url }: BenchServer, { signal }: BenchContext): Promise<void> {
  const page = await fetch(url, { signal });
  if (!page.ok) throw new Error(`the dashboard got ${page.status}`);
  await page.text();
}
