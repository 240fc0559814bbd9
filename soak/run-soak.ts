import { setMaxListeners } from "node:events";
import type { RecordedEvent } from "@/lib/core/events";
import { isBefore } from "@/lib/util/revision";
import { Teardown } from "@/lab/teardown";
import { deadline, onAbort, pause, scoped } from "@/server/util/signals";
import { startBrowser, type Browser } from "./browser";
import { threadNames, type History, type WatchHistory } from "./history";
import { recoveryMs } from "./limits";
import type { Resources } from "./measure-resources";
import { Nemesis } from "./nemesis";
import { Random } from "./random";
import { ReplicaNemesis } from "./replica-nemesis";
import { startReplicaSet } from "./replica-set";
import { startServerProcess, type Deployment } from "./server-process";
import { startEtcdSite } from "./sites/etcd-site";
import { startKubeSite } from "./sites/kube-site";
import type { Site, SiteContext } from "./sites/site";
import { killThread } from "./thread-nemesis";
import { waitFor } from "./wait-for";

/** Time to start, to finish the faults under way, and to wait out a watch that never recovers. */
const OVERTIME_MS = 6 * 60_000;

const THREADS_REST_MS = 25_000;

export interface SoakOptions {
  seed: number;
  /** No fault starts after this long, once there has been one of every kind. */
  durationMs: number;
  replicas?: boolean;
}

export interface SoakResult {
  history: History;
  resources: { start: Resources; end: Resources };
  elapsedMs: number;
}

interface Rig {
  sites: Site[];
  server: Deployment;
  replicas?: ReplicaNemesis;
  noted: Pick<History, "threadDeaths" | "heap">;
  browsers: Browser[];
}

/** Runs the server under faults and records what happens. It judges nothing. */
export function runSoak(options: SoakOptions, parent: AbortSignal): Promise<SoakResult> {
  return scoped(parent, async (scope) => {
    const { signal } = scope;
    setMaxListeners(0, signal);
    const context = { random: new Random(String(options.seed)), teardown: new Teardown(), signal };
    setMaxListeners(0, context.teardown.signal);
    deadline(scope, options.durationMs + OVERTIME_MS, "the run did not end in time");
    const fail = (error: Error) => {
      if (!context.teardown.signal.aborted) scope.abort(error);
    };
    // Stopping the servers also ends any request that hangs on one.
    const aborted = new Promise<never>((_, reject) =>
      onAbort(signal, () => reject(new Error("aborted"))),
    );
    try {
      const rig = await Promise.race([startRig(options, context, fail), aborted]);
      return await Promise.race([soak(rig, options, context), aborted]);
    } finally {
      await context.teardown.run();
    }
  });
}

async function startRig(
  options: SoakOptions,
  context: SiteContext,
  onExit: (error: Error) => void,
): Promise<Rig> {
  const sites = [await startEtcdSite(context), await startKubeSite(context)];
  const subjects = sites.flatMap((site) => site.subjects);
  // Something for the first lists to find.
  await Promise.all(subjects.map(({ writer, store }) => writer.write(store.keys.length)));

  const sources = sites.reduce((all, { config }) => ({ ...all, ...config }), {});
  const set = options.replicas ? await startReplicaSet(sources, context, onExit) : undefined;
  const server = set ?? (await startServerProcess(sources, context, onExit));
  const replicas = set && new ReplicaNemesis(set, context.signal);
  const follows = subjects.map(({ id }) => id);
  const browsers = [
    await startBrowser({ name: "overview", follows: [] }, server, context),
    await startBrowser({ name: "follower", follows }, server, context),
  ];
  return { sites, server, browsers, replicas, noted: { threadDeaths: [], heap: [] } };
}

async function soak(rig: Rig, options: SoakOptions, context: SiteContext): Promise<SoakResult> {
  const { sites, server, browsers } = rig;
  const began = performance.now();
  await rig.replicas?.handToSecond(context.random.fork("start"));
  await settle(rig, context.signal);
  const start = await server.measure();
  await writeUnderFaults(rig, options.durationMs, context);
  await settle(rig, context.signal);
  await Promise.all(browsers.map((browser) => browser.compare("the run")));
  const end = await measure(rig);

  const endedAt = Date.now();
  const events = await server.events();
  const watches: WatchHistory[] = [];
  for (const { kind, subjects } of sites) {
    for (const { id, writer, store, proxy, log } of subjects) {
      const objects = { served: await server.objects(id), stored: await store.list() };
      const own = events.filter((event) => watchOf(event) === id);
      const ending = { ...objects, stillOpen: proxy.open, endedAt };
      watches.push({ id, kind, writes: writer.log, ...log, events: own, ...ending });
    }
  }
  const history = {
    seed: options.seed,
    watches,
    browsers: browsers.map((browser) => browser.history),
    otherEvents: events.filter((event) => watchOf(event) === undefined),
    ...rig.noted,
    replicas: await rig.replicas?.history(),
  };
  return { history, resources: { start, end }, elapsedMs: performance.now() - began };
}

async function writeUnderFaults(rig: Rig, durationMs: number, { random, signal }: SiteContext) {
  const { sites, replicas, browsers } = rig;
  const endsAt = performance.now() + durationMs;
  const isOver = () => performance.now() >= endsAt;

  await scoped(signal, async (scope) => {
    const writing = new AbortController();
    onAbort(scope.signal, () => writing.abort());
    const writers = sites.flatMap((site) => site.subjects.map(({ writer }) => writer));
    const faults = Promise.all([
      replicas
        ? breakInTurns(rig, replicas, { random, isOver, signal: scope.signal })
        : breakAtOnce(rig, { random, isOver, signal: scope.signal }),
      ...browsers.map((browser) => browser.run(random.fork(browser.history.name), isOver)),
    ]).finally(() => writing.abort());
    await Promise.all([faults, ...writers.map((writer) => writer.run(writing.signal))]);
  });
}

interface Breaking {
  random: Random;
  isOver: () => boolean;
  signal: AbortSignal;
}

/** Each site is broken at its own pace, and the server's threads meanwhile. */
async function breakAtOnce(rig: Rig, { random, isOver, signal }: Breaking): Promise<void> {
  const rounds = Promise.all(
    rig.sites.map((site) =>
      new Nemesis(site, rig.server, signal).run(random.fork(site.kind), isOver),
    ),
  );
  const threads = async () => {
    do {
      await killThreads(rig, signal);
      await pause(THREADS_REST_MS, signal);
      await measure(rig);
    } while (!isOver());
  };
  await Promise.all([rounds, threads()]);
}

/**
 * A round on the sources, then one on the replicas. A watch's fault is judged by what was recorded
 * of it, and with no leader nothing is. The writers and the browsers' faults go on through both.
 */
async function breakInTurns(rig: Rig, replicas: ReplicaNemesis, breaking: Breaking) {
  const { random, isOver, signal } = breaking;
  const { sites, server, browsers } = rig;
  async function afterFault(): Promise<void> {
    await Promise.all(browsers.map((browser) => browser.compare("failover")));
  }
  for (let round = 0; round === 0 || !isOver(); round++) {
    const mayStart = () => round === 0 || !isOver();
    await Promise.all([
      ...sites.map((site) =>
        new Nemesis(site, server, signal).round(round, random.fork(site.kind), mayStart),
      ),
      killThreads(rig, signal),
    ]);
    await settle(rig, signal);
    await measure(rig);
    const dice = random.fork(`replicas ${round}`);
    await replicas.round(dice, mayStart, afterFault);
    await replicas.handToSecond(dice);
    await settle(rig, signal);
  }
}

async function killThreads({ server, noted }: Rig, signal: AbortSignal): Promise<void> {
  for (const name of threadNames) {
    const death = await killThread(name, server, signal);
    if (death) noted.threadDeaths.push(death);
  }
}

async function measure({ server, noted }: Rig): Promise<Resources> {
  const resources = await server.measure();
  noted.heap.push({ at: Date.now(), bytes: resources.heapBytes });
  return resources;
}

/** Gives each watch time to be live and to reach its last write. */
async function settle({ sites, server }: Rig, signal: AbortSignal): Promise<void> {
  const waits = sites.flatMap(({ kind, subjects }) =>
    subjects.map(({ id, writer }) => {
      // The writers may be going on.
      const written = writer.log.at(-1)?.revision ?? "0";
      const isLevel = async () => {
        const { status, revision } = await server.watch(id);
        return status === "live" && !isBefore(revision, written);
      };
      return waitFor(isLevel, recoveryMs(kind), signal);
    }),
  );
  await Promise.all(waits);
}

function watchOf(event: RecordedEvent): string | undefined {
  const isOfWatch = event.type.startsWith("watch.") || event.type === "object.changed";
  return isOfWatch && "watch" in event ? event.watch : undefined;
}
