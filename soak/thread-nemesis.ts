import type { ThreadDeath, ThreadName } from "./history";
import type { Deployment } from "./server-process";
import { waitFor } from "./wait-for";

const RETURN_MS = 30_000;

/** Kills a thread of the process that observes, and waits for it to do its work again. */
export async function killThread(
  name: ThreadName,
  server: Deployment,
  signal: AbortSignal,
): Promise<ThreadDeath | undefined> {
  // Every history query is answered by that thread, which starts when it is first needed.
  const answers = () => server.get("events", { limit: "1" }).then(Boolean, () => false);
  if (name === "queries") await answers();
  const from = Date.now();
  if (!(await server.killThread(name))) return undefined;
  const to = Date.now();
  const probes = async () =>
    (await server.state()).nodes.some(
      ({ upstream, observedAt }) =>
        upstream.startsWith("gateway/") && Date.parse(observedAt ?? "") > to + 100,
    );
  const isBack = await waitFor(name === "probing" ? probes : answers, RETURN_MS, signal);
  return { name, from, to, isBack };
}
