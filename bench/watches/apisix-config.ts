import { setTimeout as sleep } from "node:timers/promises";
import { formatNumber } from "@/lib/util/format";
import type { BenchContext } from "../harness/benchmark";
import { costOf, ms } from "../harness/figures";
import { until } from "../harness/until";
import { connectClient, type Client } from "./connect-client";
import { CHANGED, describeResyncs, measureResyncs } from "./measure-resyncs";
import { NODES, PREFIX, startGateway, WATCH } from "./start-gateway";
import type { Pair } from "./start-store";

/** So rare that probes add little to the figures. */
const PROBE_SECONDS = 3600;
const EDITS = 50;

/** What a gateway's config of 10,000 nodes costs to list, to resync and to change by one key. */
export async function apisixConfig(context: BenchContext): Promise<void> {
  const { signal, report } = context;
  const { store, upstreams, keys, serve } = await startGateway(PROBE_SECONDS, context);
  const edited = (count: number, edition: number) =>
    upstreams.slice(0, count).map((upstream): Pair => {
      const value = JSON.stringify({ ...upstream, name: `edition-${edition}` });
      return [`${PREFIX}upstreams/${upstream.id}`, value];
    });

  store.link.cut();
  const server = await serve(store.linkUrl);
  const client = await connectClient(server.url, {}, context);
  const heard = count(client);
  const listed = await costOf(server, () => {
    store.link.heal();
    return until("every upstream", signal, () => heard.configured === upstreams.length);
  });
  report({
    what: `First list of ${formatNumber(NODES)} nodes in ${formatNumber(keys)} keys`,
    measured: `${ms(listed.cpuMs)} of CPU; longest stall ${ms(listed.longestStallMs)}`,
  });
  await until("the first probes to be over", signal, async () => {
    const before = heard.events;
    await sleep(1000, undefined, { signal });
    return heard.events === before;
  });

  const edits = await costOf(server, async () => {
    for (const [key, value] of edited(EDITS, 0)) {
      await store.etcd.put(key, value);
      await sleep(30, undefined, { signal });
    }
    await until("every edit", signal, () => heard.configured === upstreams.length + EDITS);
  });
  report({
    what: "One upstream changed",
    measured: `${ms(edits.cpuMs / EDITS)} of CPU; longest stall ${ms(edits.longestStallMs)}`,
  });
  client.socket.close();

  const resyncs = await measureResyncs(
    {
      server,
      watch: WATCH,
      objects: keys,
      link: store.link,
      bareList: () => store.bareList(PREFIX),
      changeUnseen: (round) => store.writeAndCompact(edited(CHANGED, round)),
    },
    context,
  );
  report({
    what: `Resync, ${CHANGED} upstreams changed`,
    measured: `${describeResyncs(resyncs)}; longest stall ${ms(resyncs.longestStallMs)}`,
  });
  report({
    what: "Sent to a client that follows the watch",
    measured: `${formatNumber(resyncs.wireBytes)} B`,
    target: { text: "only the changes", isMet: resyncs.onlyChanges },
  });
}

function count({ socket }: Client) {
  const heard = { events: 0, configured: 0 };
  socket.on("batch", ({ events }) => {
    heard.events += events.length;
    heard.configured += events.filter(({ type }) => type === "upstream.configured").length;
  });
  return heard;
}
