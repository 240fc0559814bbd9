import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { Agent, get } from "node:https";
import { buffer } from "node:stream/consumers";
import { startApiServer, type LabApiServer } from "@/lab/api-server";
import { startFaultProxy } from "@/lab/fault-proxy";
import { loopback } from "@/lab/free-port";
import type { BenchContext } from "../harness/benchmark";
import { startServer } from "../harness/start-server";
import { until } from "../harness/until";
import { CHANGED, measureResyncs, OBJECTS, reportResyncs } from "./measure-resyncs";
import { startStore, type Pair } from "./start-store";

/** The page size of kubectl, client-go and Watchglass. */
const PAGE_OBJECTS = 500;

const namespaceOf = (objects: number) => `objects-${objects}`;
const pathOf = (objects: number) => `/api/v1/namespaces/${namespaceOf(objects)}/configmaps`;

/** A resync after an API server's restart, beside a bare list from its watch cache. */
export async function kubeResync(context: BenchContext): Promise<void> {
  const { teardown, signal } = context;
  const store = await startStore(context);
  const [tenth, full] = [configMaps(OBJECTS / 10), configMaps(OBJECTS)];
  await store.write([...tenth.pairs(tenth.objects, 0), ...full.pairs(full.objects, 0)]);
  const api = await startApiServer({ etcd: store.etcd, signal });
  teardown.add(api.stop);
  const link = await startFaultProxy(api.port);
  teardown.add(link.stop);
  const kubeconfig = api.kubeconfig({ server: `https://${loopback}:${link.port}` });

  async function measure({ objects, pairs }: typeof full) {
    const watch = [{ resource: "configmaps", namespace: namespaceOf(objects) }];
    const server = await startServer({ clusters: [{ name: "lab", kubeconfig, watch }] }, context);
    async function changeUnseen(round: number) {
      const changed = pairs(CHANGED, round);
      await api.kill();
      await store.write(changed);
      await api.start();
      // Until its cache is full, the server refuses this list.
      const cached = `${pathOf(objects)}?resourceVersion=0&labelSelector=none`;
      const isCached = async () => (await api.request("GET", cached)).status === 200;
      await until("the watch cache", signal, isCached);
      return changed.map(([key]) => key.replace("/registry/configmaps/", ""));
    }
    const bareList = () => listPages(api, pathOf(objects), signal);
    const subject = { server, watch: "lab/configmaps", objects, link, changeUnseen, bareList };
    const resyncs = await measureResyncs(subject, context);
    await server.stop();
    return resyncs;
  }

  reportResyncs("objects", await measure(tenth), await measure(full), context);
}

/** Small ConfigMaps as an API server stores them, since making them through it takes minutes. */
function configMaps(objects: number) {
  const namespace = namespaceOf(objects);
  const uids = Array.from({ length: objects }, () => randomUUID());
  const pairs = (length: number, edition: number) =>
    uids.slice(0, length).map((uid, index): Pair => {
      const name = `settings-${index}`;
      const labels = { app: `service-${index % 100}`, tier: "backend" };
      const metadata = { name, namespace, uid, labels, creationTimestamp: "2024-01-01T00:00:00Z" };
      const object = { apiVersion: "v1", kind: "ConfigMap", metadata, data: { v: `${edition}` } };
      return [`/registry/configmaps/${namespace}/${name}`, JSON.stringify(object)];
    });
  return { objects, pairs };
}

/** Fetches and parses each page on one connection, and only counts the objects. */
async function listPages(api: LabApiServer, path: string, signal: AbortSignal): Promise<number> {
  const agent = new Agent({ keepAlive: true, ca: api.authority.cert });
  const options = { agent, signal, headers: { authorization: `Bearer ${api.adminToken}` } };
  let objects = 0;
  let token: string | undefined = "";
  while (token !== undefined) {
    const url = `${api.url}${path}?limit=${PAGE_OBJECTS}&continue=${token}`;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get(url, options, resolve).on("error", reject);
    });
    const text = (await buffer(response)).toString();
    if (response.statusCode !== 200) throw new Error(`the bare list failed: ${text}`);
    const page = JSON.parse(text) as { items: unknown[]; metadata: { continue?: string } };
    objects += page.items.length;
    token = page.metadata.continue;
  }
  agent.destroy();
  return objects;
}
