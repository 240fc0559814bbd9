import { spawn } from "node:child_process";
import { once } from "node:events";
import { formatNumber } from "@/lib/util/format";
import { pause } from "@/server/util/signals";
import type { BenchContext } from "../harness/benchmark";
import { mib, ms } from "../harness/figures";
import { startBackend, upstreamsOn } from "../harness/start-backend";
import { startLastRelease, startServer, type BenchServer } from "../harness/start-server";
import { until } from "../harness/until";
import { PREFIX } from "../watches/start-gateway";
import { routeValue, startStore, type Pair } from "../watches/start-store";
import { requireNoFailure } from "./failures";
import { followStarts, ON_TIME, ON_TIME_SHARE, percent } from "./punctuality";
import { renderPage } from "./serve-nodes";

const NODES = 50_000;
const INTERVAL_S = 10;
const SITE = { name: "far", token: "only-for-the-benchmark" };
const AGENTS = 2;

/** 50,000 nodes from an APISIX config in etcd: probed by the server, by agents, and by the last release. */
export async function largeEstate(context: BenchContext): Promise<void> {
  const { quick, signal, report } = context;
  const backend = await startBackend(context);
  const store = await startStore(context);
  await store.write(
    upstreamsOn(backend.addresses, NODES, INTERVAL_S).flatMap((upstream, index): Pair[] => [
      [`${PREFIX}upstreams/${upstream.id}`, JSON.stringify(upstream)],
      [`${PREFIX}routes/${index}`, routeValue(index, 0, upstream.id)],
    ]),
  );
  const source = { name: "gw", endpoints: [store.linkUrl], prefix: PREFIX };

  /** The server starts without its etcd, so that the first list comes while it is being measured. */
  async function hold(start: () => Promise<BenchServer>) {
    store.link.cut();
    const server = await start();
    await renderPage(server, context);
    await server.read();
    const { requests } = await backend.count();
    store.link.heal();
    await until("the first probes", signal, async () => {
      await pause(250, signal);
      return (await backend.count()).requests - requests > NODES;
    });
    await pause(2000, signal);

    const first = await server.read();
    const shareOnTime = await followStarts(server, "node");
    const [from, before] = await Promise.all([server.read(), backend.count()]);
    // A whole run takes in the saving of two minutes' roll-ups.
    await pause((quick ? 2 : 12) * INTERVAL_S * 1000, signal);
    const [to, after] = await Promise.all([server.read(), backend.count()]);
    const share = await shareOnTime();
    const rate = ((after.requests - before.requests) * 1000) / (after.at - before.at);
    await requireNoFailure(server).finally(server.stop);
    return {
      punctuality: `${percent(share)} on time, at ${formatNumber(Math.round(rate))} a second`,
      isOnTime: share >= ON_TIME_SHARE && rate >= (NODES / INTERVAL_S) * ON_TIME_SHARE,
      cpuShare: (to.cpuMs - from.cpuMs) / (after.at - before.at),
      peakBytes: to.peakRssBytes,
      stallsMs: [first.longestStallMs, to.longestStallMs],
    };
  }

  const own = await hold(() => startServer({ etcd: [source] }, context));
  report({
    what: `${formatNumber(NODES)} nodes at ${INTERVAL_S} s`,
    measured: `${own.punctuality}, on ${percent(own.cpuShare)} of a core`,
    target: { text: ON_TIME, isMet: own.isOnTime },
  });
  report({
    what: "  Most resident memory since the start",
    measured: mib(own.peakBytes),
    target: { text: "under 600 MiB", isMet: own.peakBytes < 600 * 2 ** 20 },
  });
  report({
    what: "  Longest stall of the main thread, in the first list and round, and after",
    measured: own.stallsMs.map(ms).join(" and "),
    target: { text: "none over 100 ms", isMet: Math.max(...own.stallsMs) <= 100 },
  });

  const agents: (() => Promise<void>)[] = [];
  const far = await hold(async () => {
    const config = { sites: [SITE], etcd: [{ ...source, site: SITE.name }] };
    const server = await startServer(config, context);
    while (agents.length < AGENTS) agents.push(startAgent(server, context));
    return server;
  });
  for (const stop of agents) await stop();
  report({
    what: `Probed by ${AGENTS} agents`,
    measured: `${far.punctuality}; the server holds at most ${mib(far.peakBytes)}`,
    target: { text: ON_TIME, isMet: far.isOnTime },
  });
  const ratio = far.cpuShare / own.cpuShare;
  report({
    what: "  The server's own CPU",
    measured: `${percent(far.cpuShare)} of a core, which is ${ratio.toFixed(2)}× that of probing itself`,
    target: { text: "under a quarter", isMet: ratio < 0.25 },
  });

  if (quick) return;
  const released = await hold(() => startLastRelease({ etcd: [source] }, context));
  report({
    what: "The last release",
    measured: `${released.punctuality}; ${mib(released.peakBytes)}; stalls of ${released.stallsMs.map(ms).join(" and ")}`,
  });
}

/** Gives what stops it. */
function startAgent({ url }: BenchServer, { teardown }: BenchContext) {
  const args = ["dist/watchglass.js", "agent", "--server", url, "--site", SITE.name];
  const child = spawn(process.execPath, args, {
    env: { ...process.env, WATCHGLASS_AGENT_TOKEN: SITE.token },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const exited = once(child, "exit");
  async function stop(): Promise<void> {
    child.kill();
    await exited;
  }
  teardown.add(stop);
  return stop;
}
