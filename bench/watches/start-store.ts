import { Etcd3, Range, type IWatchResponse } from "etcd3";
import { startEtcd } from "@/lab/etcd";
import { startFaultProxy } from "@/lab/fault-proxy";
import { loopback } from "@/lab/free-port";
import type { BenchContext } from "../harness/benchmark";

export type Store = Awaited<ReturnType<typeof startStore>>;
export type Pair = [key: string, value: string];

const WRITERS = 64;
/** The largest page that Watchglass asks for. Smaller ones would slow the bare list. */
const PAGE_KEYS = 5000;

/** An etcd, a link to it that can be cut, and the barest ways to write, list and watch it. */
export async function startStore({ teardown, signal }: BenchContext) {
  const etcd = await startEtcd({ signal });
  teardown.add(etcd.stop);
  const link = await startFaultProxy(etcd.port);
  teardown.add(link.stop);
  // With the limits of Watchglass's own channel, so that the defaults do not hold it back.
  const client = new Etcd3({
    hosts: etcd.url,
    grpcOptions: {
      "grpc.use_local_subchannel_pool": 1,
      "grpc.enable_http_proxy": 0,
      "grpc.max_receive_message_length": -1,
      "grpc-node.max_session_memory": Number.MAX_SAFE_INTEGER,
      "grpc-node.flow_control_window": 2 ** 20,
    },
  });
  teardown.add(() => client.close());

  async function write(pairs: Pair[], keysPerRevision = 100): Promise<void> {
    let next = 0;
    async function writer() {
      while (next < pairs.length) {
        signal.throwIfAborted();
        const success = pairs.slice(next, (next += keysPerRevision)).map(([key, value]) => ({
          request_put: { key: Buffer.from(key), value: Buffer.from(value) },
        }));
        await etcd.client.kv.txn({ success });
      }
    }
    await Promise.all(Array.from({ length: WRITERS }, writer));
  }

  return {
    etcd,
    link,
    linkUrl: `http://${loopback}:${link.port}`,

    write,

    /** Writes keys of which no watch can learn but by a list, and gives them. */
    async writeAndCompact(pairs: Pair[]): Promise<string[]> {
      await write(pairs, 1);
      await etcd.compact();
      return pairs.map(([key]) => key);
    },

    /** Pages through a prefix at one revision, and only counts the keys. */
    async bareList(prefix: string): Promise<number> {
      const { start, end } = Range.prefix(prefix);
      let page = { key: start, revision: "0" };
      for (let keys = 0; ;) {
        const reply = await client.kv.range({ ...page, range_end: end, limit: PAGE_KEYS });
        const last = reply.kvs.at(-1);
        keys += reply.kvs.length;
        if (!reply.more || !last) return keys;
        const revision = page.revision === "0" ? reply.header.revision : page.revision;
        page = { key: Buffer.concat([last.key, Buffer.of(0)]), revision };
      }
    },

    /** A raw stream of what follows a revision. Gives the function that ends it. */
    async bareWatch(prefix: string, after: string, hear: (reply: IWatchResponse) => void) {
      const { start: key, end: range_end } = Range.prefix(prefix);
      const stream = await client.watchClient.watch();
      // A stream that breaks shows as events that never come.
      stream.on("data", hear).on("error", () => undefined);
      stream.write({ create_request: { key, range_end, start_revision: Number(after) + 1 } });
      return () => stream.cancel();
    },
  };
}

/** A route of about 200 bytes. */
export function routeValue(index: number, edition = 0, upstream = "1"): string {
  return JSON.stringify({
    id: String(index),
    name: `route-${index}`,
    uri: `/api/v${edition}/service-${index}/*`,
    methods: ["GET", "POST"],
    upstream_id: upstream,
    status: 1,
    create_time: 1_700_000_000,
    update_time: 1_700_000_000 + edition,
  });
}
