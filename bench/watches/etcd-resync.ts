import { formatNumber } from "@/lib/util/format";
import type { BenchContext } from "../harness/benchmark";
import { costOf, ms } from "../harness/figures";
import { startServer } from "../harness/start-server";
import { CHANGED, measureResyncs, OBJECTS, reportResyncs } from "./measure-resyncs";
import { routeValue, startStore, type Pair } from "./start-store";
import { untilLive } from "./until-live";

/** A resync of a gateway's routes after a compaction, beside a bare list of the same keys. */
export async function etcdResync(context: BenchContext): Promise<void> {
  const store = await startStore(context);

  async function measure(objects: number) {
    const prefix = `/keys-${objects}/`;
    const pairs = (length: number, edition: number) =>
      Array.from({ length }, (_, i): Pair => [`${prefix}routes/${i}`, routeValue(i, edition)]);
    const upstream = JSON.stringify({ nodes: {} });
    await store.write([[`${prefix}upstreams/1`, upstream], ...pairs(objects - 1, 0)]);
    const etcd = [{ name: "keys", endpoints: [store.linkUrl], prefix }];
    store.link.cut();
    const server = await startServer({ etcd }, context);
    const first = await costOf(server, () => {
      store.link.heal();
      return untilLive(server, "keys", objects, context.signal);
    });
    context.report({
      what: `First list of ${formatNumber(objects)} keys, longest stall`,
      measured: ms(first.longestStallMs),
    });
    const resyncs = await measureResyncs(
      {
        server,
        watch: "keys",
        objects,
        link: store.link,
        bareList: () => store.bareList(prefix),
        changeUnseen: (round) => store.writeAndCompact(pairs(CHANGED, round)),
      },
      context,
    );
    await server.stop();
    return resyncs;
  }

  reportResyncs("keys", await measure(OBJECTS / 10), await measure(OBJECTS), context);
}
