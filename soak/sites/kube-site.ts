import { z } from "zod";
import { startApiServer, type LabApiServer } from "@/lab/api-server";
import { startEtcd } from "@/lab/etcd";
import type { Store } from "../writer";
import { startSubject, type Site, type SiteContext } from "./site";

const WRITE_LIMIT_MS = 30_000;

// Most resources answer a delete with a bare Status. These give the object, at the delete's version.
const BODIES = {
  podtemplates: { template: { spec: { containers: [{ name: "app", image: "app" }] } } },
  serviceaccounts: {},
};
type Resource = keyof typeof BODIES;

const object = z.object({ metadata: z.object({ name: z.string(), resourceVersion: z.string() }) });
const list = z.object({ items: z.array(object) });

/** An API server on an etcd of its own, with watches served from its cache and from etcd. */
export async function startKubeSite(context: SiteContext): Promise<Site> {
  const { teardown, signal } = context;
  const etcd = await startEtcd({ signal });
  teardown.add(etcd.stop);
  const api = await startApiServer({ etcd, signal, flags: ["--watch-cache-sizes=podtemplates#0"] });
  teardown.add(api.stop);

  /** A cluster for each watch, so that each has its own proxy. */
  async function cluster(name: string, resource: Resource, settings: object = {}) {
    await send(api, "POST", "/api/v1/namespaces", { metadata: { name } });
    const store = kubeStore(api, name, resource);
    const cached = resource !== "podtemplates";
    const id = `${name}/${resource}`;
    const subject = await startSubject({ id, store, cached, port: api.port }, context);
    const config = {
      name,
      kubeconfig: api.kubeconfig({ server: `https://127.0.0.1:${subject.proxy.port}` }),
      // The connections of a probe or a built-in watch would pass for this watch's at the proxy.
      probe: { interval: "24h" },
      builtInWatches: false,
      watch: [{ resource, namespace: name }],
      ...settings,
    };
    return { subject, config };
  }

  const clusters = [
    await cluster("uncached", "podtemplates", { audit: "5s" }),
    await cluster("shop", "serviceaccounts"),
    await cluster("bank", "serviceaccounts"),
  ];
  const probe = { interval: "1s", failureThreshold: "2s", successThreshold: "2s" };
  const probed = { name: "probed", kubeconfig: api.kubeconfig(), probe };
  return {
    kind: "kubernetes",
    subjects: clusters.map(({ subject }) => subject),
    config: { clusters: [...clusters.map(({ config }) => config), probed] },
    process: api,
    history: etcd,
    partialCatchUp: { least: 6000, most: 10_000 },
  };
}

function kubeStore(api: LabApiServer, namespace: string, resource: Resource): Store {
  const collection = `/api/v1/namespaces/${namespace}/${resource}`;
  let serial = 0;
  return {
    keys: Array.from({ length: 12 }, (_, index) => `${namespace}/object-${index + 1}`),
    transactionSize: 1,
    pace: { burst: 20, pauseMs: 300 },
    async commit([edit]) {
      if (!edit) throw new Error("there is nothing to commit");
      const name = edit.key.slice(namespace.length + 1);
      // A patch that changed nothing would get no new version.
      const metadata = { name, labels: { serial: String(++serial) } };
      const requests = {
        added: () => send(api, "POST", collection, { metadata, ...BODIES[resource] }),
        modified: () => send(api, "PATCH", `${collection}/${name}`, { metadata }),
        deleted: () => send(api, "DELETE", `${collection}/${name}`),
      };
      return object.parse(await requests[edit.change]()).metadata.resourceVersion;
    },
    async list() {
      const { items } = list.parse(await send(api, "GET", collection));
      return items.map(({ metadata }) => ({
        key: `${namespace}/${metadata.name}`,
        revision: metadata.resourceVersion,
      }));
    },
  };
}

async function send(api: LabApiServer, method: string, path: string, body?: object) {
  const answer = await api.request(method, path, body, {
    signal: AbortSignal.timeout(WRITE_LIMIT_MS),
  });
  if (answer.status < 300) return answer.body;
  throw new Error(`${method} ${path} got ${answer.status}: ${JSON.stringify(answer.body)}`);
}
