import { startBackend, type Backend } from "../backend";
import { createAuthority } from "../certificates";
import { startEtcd, type EtcdSnapshot, type LabEtcd } from "../etcd";
import type { EtcdWriter } from "../etcd-writer";
import { startFaultProxy, type FaultProxy } from "../fault-proxy";
import type { Teardown } from "../teardown";
import { fakeSecret, folders, objects, pools, prefix, route } from "./shop";

export interface DemoNode {
  /** The key of the upstream that it belongs to. */
  pool: string;
  backend: Backend;
  usualDelayMs: number;
  /** While set, its delay is left as it is. */
  isSlowed: boolean;
}

/** What an APISIX would have around it: its etcd, and the nodes that its config names. */
export interface DemoGateway {
  etcd: LabEtcd;
  /** Watchglass reaches etcd through this. The lab's own writes do not. */
  link: FaultProxy;
  store: GatewayStore;
  nodes: DemoNode[];
  firstSnapshot: EtcdSnapshot;
}

export async function startGateway(teardown: Teardown, signal: AbortSignal): Promise<DemoGateway> {
  const etcd = await teardown.keep(startEtcd({ signal }));
  const link = await teardown.keep(startFaultProxy(etcd.port));
  const nodes = await startNodes(teardown);
  const store = new GatewayStore(etcd);

  for (const kind of folders) await store.createFolder(kind);
  for (const { key, upstream, holder } of pools) {
    const settings = { type: "roundrobin", ...upstream, nodes: weights(nodes, key) };
    await store.patch(key, holder ? { ...holder, upstream: settings } : settings);
  }
  for (const [key, fields] of Object.entries(objects)) await store.patch(key, fields);
  await renewCertificate(store, 365);
  await openSale(store);
  return { etcd, link, store, nodes, firstSnapshot: await etcd.snapshot() };
}

async function startNodes(teardown: Teardown): Promise<DemoNode[]> {
  const certificate = await (await createAuthority()).issueServer();
  const nodes = [];
  for (const { key, latenciesMs, upstream } of pools) {
    const tls = upstream.scheme === "https" ? certificate : undefined;
    for (const delayMs of latenciesMs) {
      const backend = await teardown.keep(startBackend({ delayMs, tls }));
      nodes.push({ pool: key, backend, usualDelayMs: delayMs, isSlowed: false });
    }
  }
  return nodes;
}

/** A pool's `nodes`. Its last node is the canary, whose weight may differ. */
export function weights(nodes: DemoNode[], pool: string, canaryWeight = 100) {
  const members = nodes.filter((node) => node.pool === pool);
  return Object.fromEntries(
    members.map((node) => [node.backend.address, node === members.at(-1) ? canaryWeight : 100]),
  );
}

/** Gives the shop a certificate that ends in so many days. */
export async function renewCertificate(store: GatewayStore, days: number): Promise<void> {
  const snis = ["shop.example.com"];
  const notAfter = new Date(Date.now() + days * 86_400_000);
  const { cert } = await (await createAuthority()).issueServer({ names: snis, notAfter });
  await store.patch("ssls/shop", { snis, cert, key: `${fakeSecret}-tls` });
}

/** Replaces the last sale with the next: a route deleted, one added and one changed. */
export async function openSale(store: GatewayStore): Promise<void> {
  const sales = await store.keys("routes/sale-");
  const number = Math.max(0, ...sales.map((key) => Number(key.split("-")[1]))) + 1;
  for (const key of sales) await store.delete(key);
  const sale = route(`Flash sale ${number}`, `/sale/${number}/*`, { upstream_id: "storefront" });
  await store.patch(`routes/sale-${number}`, sale);
  await store.patch("routes/home", { name: `Storefront, with sale ${number}` });
}

/** Writes to etcd as APISIX's Admin API does. Keys are under the prefix, as in `routes/home`. */
class GatewayStore {
  readonly #written = new Map<string, object>();

  constructor(private readonly etcd: EtcdWriter) {}

  async createFolder(kind: string): Promise<void> {
    await this.etcd.put(`${prefix}/${kind}/`, "init_dir");
  }

  async keys(start: string): Promise<string[]> {
    const keys = await this.etcd.client.getAll().prefix(`${prefix}/${start}`).keys();
    return keys.map((key) => key.slice(prefix.length + 1));
  }

  /** Creates an object, or changes the given fields of one. */
  async patch(key: string, fields: object): Promise<void> {
    const now = Math.floor(Date.now() / 1000);
    const before = this.#written.get(key) ?? { id: key.split("/")[1], create_time: now };
    const after = { ...before, ...fields, update_time: now };
    this.#written.set(key, after);
    await this.etcd.put(`${prefix}/${key}`, JSON.stringify(after));
  }

  async delete(key: string): Promise<void> {
    this.#written.delete(key);
    await this.etcd.delete(`${prefix}/${key}`);
  }
}
