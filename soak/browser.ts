import { setTimeout as sleep } from "node:timers/promises";
import type { QueryClient } from "@tanstack/react-query";
import { openSocket } from "@/components/data/stream/connection";
import { createQueryClient, queryKeys } from "@/components/data/stream/query-cache";
import { StreamClient } from "@/components/data/stream/stream-client";
import { startFaultProxy } from "@/lab/fault-proxy";
import { toSnapshot, type State } from "@/lib/core/state";
import { browserFaultKinds, type BrowserHistory, type Comparison } from "./history";
import type { Random } from "./random";
import type { Deployment } from "./server-process";
import type { SiteContext } from "./sites/site";
import { startValve } from "./valve";
import { waitFor } from "./wait-for";

const CATCH_UP_MS = 30_000;

export interface Browser {
  history: BrowserHistory;
  /** Breaks its link again and again, and compares states after each time. */
  run(random: Random, isOver: () => boolean): Promise<void>;
  compare(after: Comparison["after"]): Promise<void>;
}

/** The page's own stream client, on a link that can be cut, silenced and stalled. */
export async function startBrowser(
  { name, follows }: { name: string; follows: string[] },
  server: Deployment,
  { teardown, signal }: SiteContext,
): Promise<Browser> {
  const valve = await startValve(server.port);
  teardown.add(() => valve.stop());
  const proxy = await startFaultProxy(valve.port);
  teardown.add(proxy.stop);

  const history: BrowserHistory = { name, connects: 0, comparisons: [] };
  const queries = createQueryClient();
  const socket = openSocket(`http://127.0.0.1:${proxy.port}`);
  socket.on("connect", () => history.connects++);
  // There is no page here, and no sign-in that could have ended.
  const client = new StreamClient(socket, queries, undefined, () => Promise.resolve("unknown"));
  client.start(teardown.signal);
  client.follow({ watches: follows });

  const faults = { cut: proxy.cut, silence: proxy.silence, stall: () => valve.stall() };
  async function compare(after: Comparison["after"]) {
    const states = await server.steadily(() => statesAtOneSeq(queries, server, signal));
    history.comparisons.push({ after, ...states });
  }

  return {
    history,
    compare,
    async run(random, isOver) {
      do {
        for (const kind of random.shuffle(browserFaultKinds)) {
          await sleep(random.between(200, 2000), undefined, { signal });
          faults[kind]();
          // Some are over before the client gives up on the link, and some are not.
          await sleep(random.between(200, 6000), undefined, { signal });
          proxy.heal();
          valve.release();
          await compare(kind);
        }
      } while (!isOver());
    },
  };
}

/**
 * Both states keep moving, so the browser's is caught as it passes the `seq` of the server's. A
 * resume jumps over some; then the server is asked again.
 */
async function statesAtOneSeq(queries: QueryClient, server: Deployment, signal: AbortSignal) {
  const current = () => queries.getQueryData<State>(queryKeys.state);
  const passed = new Map<number | undefined, State | undefined>();
  const note = () => passed.set(current()?.seq, current());
  note();
  const unsubscribe = queries.getQueryCache().subscribe(note);
  try {
    let wanted = await server.state();
    const isThere = async () => {
      if (!passed.has(wanted.seq) && (current()?.seq ?? 0) > wanted.seq)
        wanted = await server.state();
      return passed.has(wanted.seq);
    };
    await waitFor(isThere, CATCH_UP_MS, signal);
    const state = passed.get(wanted.seq) ?? current();
    return { server: wanted, browser: state && toSnapshot(state) };
  } finally {
    unsubscribe();
  }
}
