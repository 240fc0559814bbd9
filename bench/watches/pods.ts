import { setTimeout as sleep } from "node:timers/promises";
import type { Snapshot } from "@/lib/core/state";
import type { ObjectsPage } from "@/lib/protocol/answers";
import { formatNumber } from "@/lib/util/format";
import { startApiServer } from "@/lab/api-server";
import { startFaultProxy } from "@/lab/fault-proxy";
import { loopback } from "@/lab/free-port";
import { waitFor } from "@/soak/wait-for";
import type { BenchContext } from "../harness/benchmark";
import { mib, ms } from "../harness/figures";
import { startLastRelease, startServer } from "../harness/start-server";
import { startStore, type Pair } from "./start-store";
import { storedPod } from "./stored-pods";

const WATCH = "lab/pods";
const CHANGES_A_SECOND = 200;
const PATIENCE_MS = 400_000;
/** About how long after the first list the first audit comes. */
const AUDIT_MS = 20_000;
const AT_A_TIME = 2000;

type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** 20,000 pods of 10 KB, at rest, in an audit and under churn, beside the last release. */
export async function pods(context: BenchContext): Promise<void> {
  const cluster = await startCluster(20_000, context);
  await measureOurs(cluster, 400, context);
  const start = (config: object) =>
    startLastRelease({ clusters: [{ ...config, audit: `${AUDIT_MS}ms` }] }, context);
  const old = await measure(cluster, start, 2, context);
  context.report({
    what: "The last release",
    measured:
      `${mib(old.restBytes)} at rest, ${mib(old.churnBytes)} under churn, ${mib(old.peakBytes)} at most; ` +
      `an audit is ${megabytes(old.audit.bytes)} and ${ms(old.audit.apiCpuMs)} of the API server's CPU`,
  });
}

/** The same for 100,000, for which etcd and the API server need several GiB. */
export async function manyPods(context: BenchContext): Promise<void> {
  await measureOurs(await startCluster(100_000, context), 1024, context);
}

async function measureOurs(cluster: Cluster, mostMib: number, context: BenchContext) {
  const { report } = context;
  // Audits are rarer by one interval for each 10,000 objects.
  const audit = `${AUDIT_MS / Math.max(1, cluster.count / 10_000)}ms`;
  const start = (config: object) =>
    startServer({ clusters: [{ ...config, audit, builtInWatches: false }] }, context);
  const ours = await measure(cluster, start, 1, context);
  const memory = (what: string, bytes: number) =>
    report({
      what,
      measured: mib(bytes),
      target: { text: `under ${formatNumber(mostMib)} MiB`, isMet: bytes < mostMib * 2 ** 20 },
    });
  const cost = ({ bytes, apiCpuMs, cpuMs, longestStallMs }: typeof ours.audit) =>
    `${megabytes(bytes)}, ${ms(apiCpuMs)} of the API server's CPU and ${ms(cpuMs)} of ours; longest stall ${ms(longestStallMs)}`;

  report({
    what: `${formatNumber(cluster.count)} pods, as JSON`,
    measured: megabytes(cluster.jsonBytes),
  });
  report({ what: "The first list", measured: cost(ours.list) });
  report({
    what: "An audit",
    measured: cost(ours.audit),
    target: { text: "under a tenth of the JSON", isMet: ours.audit.bytes < cluster.jsonBytes / 10 },
  });
  memory("Resident memory at rest", ours.restBytes);
  memory(`Under ${CHANGES_A_SECOND} changes a second`, ours.churnBytes);
  memory("The most since the start", ours.peakBytes);
  report({ what: "Heap after a collection", measured: mib(ours.heapBytes) });
}

async function startCluster(count: number, context: BenchContext) {
  const { teardown, signal } = context;
  const store = await startStore(context);
  // It comes first, since on a full store it would take minutes to be ready.
  const api = await startApiServer({ etcd: store.etcd, signal });
  teardown.add(api.stop);
  for (let first = 0; first < count; first += AT_A_TIME) {
    const pairs = Array.from({ length: AT_A_TIME }, (_, index) => storedPod(first + index));
    const [last] = pairs.splice(-1) as [Pair];
    await store.write(pairs);
    await store.write([last]);
    const cached = last[0].replace(/^\/registry\/pods\/(.*)\//, "/api/v1/namespaces/$1/pods/");
    await until("the watch cache", signal, async () => {
      return (await api.request("GET", `${cached}?resourceVersion=0`)).status === 200;
    });
  }
  const link = await startFaultProxy(api.port);
  teardown.add(link.stop);

  // The server adds defaults, so the size is of what it sends.
  const page = (await api.request("GET", "/api/v1/pods?limit=500")).body as { items: unknown[] };
  const jsonBytes = (JSON.stringify(page.items).length / page.items.length) * count;
  async function apiCpuMs() {
    const metrics = String((await api.request("GET", "/metrics")).body);
    return Number(/^process_cpu_seconds_total (\S+)/m.exec(metrics)?.[1]) * 1000;
  }
  const kubeconfig = api.kubeconfig({ server: `https://${loopback}:${link.port}` });
  return { count, store, link, kubeconfig, jsonBytes, apiCpuMs };
}

/** `restarts` makes this run's changes differ from those of the run before. */
async function measure(
  { count, store, link, kubeconfig, apiCpuMs }: Cluster,
  start: (cluster: object) => ReturnType<typeof startServer>,
  restarts: number,
  { signal, quick }: BenchContext,
) {
  let before = { bytes: link.bytesDown, apiCpuMs: await apiCpuMs(), cpuMs: 0 };
  const server = await start({ name: "lab", kubeconfig, watch: [{ resource: "pods" }] });
  const watch = async () =>
    (await server.get<Snapshot>("state")).watches.find(({ id }) => id === WATCH);
  async function costSinceLast() {
    const { cpuMs, longestStallMs } = await server.read();
    const [was, now] = [before, { bytes: link.bytesDown, apiCpuMs: await apiCpuMs(), cpuMs }];
    before = now;
    const since = (figure: keyof typeof now) => now[figure] - was[figure];
    return {
      bytes: since("bytes"),
      apiCpuMs: since("apiCpuMs"),
      cpuMs: since("cpuMs"),
      longestStallMs,
    };
  }

  await until("the first list", signal, async () => (await watch())?.status === "live");
  const list = await costSinceLast();
  await until("an audit", signal, async () => (await watch())?.audit !== undefined);
  const audit = await costSinceLast();
  const { rssBytes: restBytes } = await server.read();

  let churnBytes = 0;
  const began = performance.now();
  for (let second = 0; second < (quick ? 30 : 120); second++) {
    const changed = Array.from({ length: CHANGES_A_SECOND }, (_, each) => {
      const nth = second * CHANGES_A_SECOND + each;
      return storedPod((nth * 7) % count, 100 * restarts + Math.floor(nth / count));
    });
    await store.write(changed, 1);
    churnBytes = Math.max(churnBytes, (await server.read()).rssBytes);
    await sleep(Math.max(0, began + (second + 1) * 1000 - performance.now()), undefined, {
      signal,
    });
  }
  await store.write([storedPod(count)]);
  await until("the last change", signal, async () => {
    return (await server.get<ObjectsPage>(`objects?watch=${WATCH}&limit=1`)).total === count + 1;
  });
  const { resyncs, audit: audited } = (await watch()) ?? {};
  if (resyncs !== 0 || audited?.error)
    throw new Error(`${String(resyncs)} resyncs; ${audited?.error ?? ""}`);
  const { peakRssBytes: peakBytes, heapBytes } = await server.read("collect");
  await server.stop();
  await store.etcd.delete(storedPod(count)[0]);
  return { list, audit, restBytes, churnBytes, peakBytes, heapBytes };
}

const megabytes = (bytes: number) => `${formatNumber(bytes / 1e6)} MB`;

/** It asks rarely, since each answer is garbage in the process that is being weighed. */
async function until(what: string, signal: AbortSignal, condition: () => Promise<boolean>) {
  const slowly = () => sleep(500, undefined, { signal }).then(condition);
  if (!(await waitFor(slowly, PATIENCE_MS, signal))) throw new Error(`waited in vain for ${what}`);
}
