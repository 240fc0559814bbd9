import { createServer } from "node:http";
import { listenOnFreePort, loopback } from "@/server/lab/free-port";
import type { BenchContext } from "../harness/benchmark";
import { upstreamsOn } from "../harness/start-backend";

const CANARIES = 200;
const INTERVAL_MS = 1000;

/** Nodes to probe, on a backend that notes how late each probe comes after the one before. */
export async function startCanaries({ teardown }: BenchContext) {
  const lastProbed = new Map<string | undefined, number>();
  let lateness: number[] = [];
  const backend = createServer(({ url }, response) => {
    const [last, now] = [lastProbed.get(url), performance.now()];
    if (last !== undefined) lateness.push(Math.max(0, now - last - INTERVAL_MS));
    lastProbed.set(url, now);
    response.end();
  });
  const port = await listenOnFreePort(backend);
  teardown.add(() => void backend.close());

  return {
    upstreams: upstreamsOn([`${loopback}:${port}`], CANARIES, INTERVAL_MS / 1000).map(
      ({ checks: { active }, ...upstream }) => ({
        ...upstream,
        checks: { active: { ...active, http_path: `/${upstream.id}` } },
      }),
    ),
    areAllProbed: () => lastProbed.size === CANARIES,
    /** In ms, for each probe since the last call, and for each that is overdue now. */
    takeLateness: (): number[] => {
      const overdue = [...lastProbed.values()]
        .map((last) => performance.now() - last - INTERVAL_MS)
        .filter((lateMs) => lateMs > 0);
      const taken = [...lateness, ...overdue];
      lateness = [];
      return taken;
    },
  };
}
