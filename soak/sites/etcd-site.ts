import { Range } from "etcd3";
import { startBackend, type Backend } from "@/lab/backend";
import { startEtcd, type LabEtcd } from "@/lab/etcd";
import { every } from "@/server/util/signals";
import type { Random } from "../random";
import type { Store } from "../writer";
import { startSubject, type Site, type SiteContext } from "./site";

const UPSTREAMS = 6;
const WRITE_LIMIT_MS = 30_000;

interface Layout {
  names: string[];
  value: (key: string, random: Random) => string;
}

/** One etcd with three prefixes, so each watch sees revisions that are not its own go by. */
export async function startEtcdSite(context: SiteContext): Promise<Site> {
  const etcd = await startEtcd({ signal: context.signal });
  context.teardown.add(etcd.stop);
  const backends = await startFlappingBackends(context);

  async function source(name: string, layout: Layout, settings: object) {
    const prefix = `/${name}/`;
    const store = etcdStore(etcd, prefix, layout);
    const subject = await startSubject(
      { id: name, store, cached: false, port: etcd.port },
      context,
    );
    const endpoints = [`127.0.0.1:${subject.proxy.port}`];
    return { subject, config: { name, prefix, endpoints, ...settings } };
  }

  const sources = [
    await source("gateway", apisixLayout(backends), { layout: "apisix", audit: "5s" }),
    // More keys than one page of a list holds.
    await source("many", rawLayout(400), { layout: "raw" }),
    await source("few", rawLayout(8), { layout: "raw" }),
  ];
  return {
    kind: "etcd",
    subjects: sources.map(({ subject }) => subject),
    config: { etcd: sources.map(({ config }) => config) },
    process: etcd,
    history: etcd,
    partialCatchUp: { least: 800, most: 4000 },
  };
}

function etcdStore({ client }: LabEtcd, prefix: string, layout: Layout): Store {
  const inTime = () => ({ deadline: Date.now() + WRITE_LIMIT_MS });
  return {
    keys: layout.names.map((name) => prefix + name),
    transactionSize: 6,
    pace: { burst: 80, pauseMs: 80 },
    async commit(edits, random) {
      const success = edits.map(({ key, change }) =>
        change === "deleted"
          ? { request_delete_range: { key: Buffer.from(key) } }
          : {
              request_put: { key: Buffer.from(key), value: Buffer.from(layout.value(key, random)) },
            },
      );
      return (await client.kv.txn({ success }, inTime())).header.revision;
    },
    async list() {
      const { start: key, end } = Range.prefix(prefix);
      const { kvs } = await client.kv.range({ key, range_end: end, keys_only: true }, inTime());
      return kvs.map((kv) => ({ key: kv.key.toString(), revision: kv.mod_revision }));
    },
  };
}

function rawLayout(keys: number): Layout {
  // So few values that some writes change nothing but the revision.
  return {
    names: numbered("key-", keys),
    value: (_, random) => "x".repeat(random.between(98, 100)),
  };
}

function apisixLayout(backends: Backend[]): Layout {
  const upstream = (random: Random) => {
    const chosen = random.shuffle(backends).slice(0, random.between(1, backends.length));
    const active = { healthy: { interval: 1 }, unhealthy: { interval: 1, http_failures: 2 } };
    const nodes = Object.fromEntries(chosen.map(({ address }) => [address, 1]));
    return { type: "roundrobin", nodes, checks: { active } };
  };
  const route = (random: Random) => ({
    uri: `/${random.between(1, 99)}`,
    upstream_id: String(random.between(1, UPSTREAMS)),
  });
  return {
    names: [...numbered("upstreams/", UPSTREAMS), ...numbered("routes/", 40)],
    value: (key, random) => JSON.stringify((key.includes("/routes/") ? route : upstream)(random)),
  };
}

async function startFlappingBackends({ random, teardown }: SiteContext): Promise<Backend[]> {
  const backends = await Promise.all([startBackend(), startBackend(), startBackend()]);
  for (const backend of backends) teardown.add(backend.stop);
  const flaps = random.fork("backends");
  every(4000, teardown.signal, () => {
    for (const backend of backends) backend.status = flaps.chance(30) ? 500 : 200;
  });
  return backends;
}

function numbered(stem: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${stem}${index + 1}`);
}
