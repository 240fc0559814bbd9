import type { IncomingMessage } from "node:http";
import { Agent, get } from "node:https";
import { finished } from "node:stream/promises";
import { namespace } from "@/lab/demo/manifests";
import { loopback } from "@/lab/free-port";
import type { Cluster } from "@/lib/kinds/cluster/cluster";
import { every, onAbort, pause } from "@/server/util/signals";
import type { Stage } from "../scenario";
import { checkStatus, readLikeClientGo } from "./naive-clients";
import { RollingRestart } from "./rolling-restart";
import { Scorecard } from "./scorecard";

/** One object, with no `resourceVersion`, so that each read goes to etcd. */
const READ_PATH = `/api/v1/namespaces/${namespace}`;
/** Together these bound the reads that are under way at 25. */
const READ_EVERY_MS = 200;
const READ_TIMEOUT_MS = 5000;

export type Setup = Awaited<ReturnType<typeof setUp>>;

/** Starts the naive checker and the real requests beside Watchglass's own probe of the cluster. */
export async function setUp(stage: Stage) {
  const { world, watchglass, signal, teardown, until } = stage;
  const { name, etcd, api, replicas, balancer } = world.eu;
  const [first, second] = replicas;
  if (!balancer || !first || !second) throw new Error(`${name} needs two replicas and a balancer`);
  const restart = new RollingRestart(balancer, stage);
  teardown.add(() => etcd.members.forEach(({ thaw }) => thaw()));

  /** What Watchglass shows, unless that is stale. */
  function ours(): Cluster | undefined {
    const cluster = watchglass.state().clusters.get(name);
    return cluster?.stale ? undefined : cluster;
  }
  const found = await until(`${name} to be Ready, with both replicas in service`, () => {
    const cluster = ours();
    const isWell = cluster?.ready === "True" && cluster.observed === "ready";
    return isWell && replicas.every(balancer.isInService) ? cluster : undefined;
  });

  const scorecard = new Scorecard();
  scorecard.said("ours", found);
  teardown.add(
    watchglass.subscribe((events) => {
      for (const event of events) {
        if (event.type !== "cluster.observed" || event.cluster !== name) continue;
        scorecard.said("ours", event);
      }
    }),
  );

  const url = `https://${loopback}:${balancer.port}`;
  const connect = () => keptAlive({ url, ca: api.authority.cert, token: api.adminToken }, signal);
  const [forChecks, forReads] = [connect(), connect()];
  // Both begin on the replica that drains first. When it exits, only the second is left to go to.
  await balancer.steering(first, async () => {
    void checkStatus(forChecks, found, (verdict) => scorecard.said("naive", verdict), signal);
    await readOnce(forReads);
    await until("the naive checker's first verdict", () => scorecard.verdictOf("naive"));
  });

  const charted = chartVerdicts(stage, scorecard, ours);
  const reads = streamReads(stage, scorecard, forReads);
  return { name, etcd, first, second, restart, scorecard, ours, reads, charted };
}

function readOnce(get: Get): Promise<boolean> {
  return readLikeClientGo(get, READ_PATH, AbortSignal.timeout(READ_TIMEOUT_MS));
}

/** There is one stream of requests, which is the truth that both verdicts are held to. */
function streamReads({ tally, signal }: Stage, scorecard: Scorecard, get: Get) {
  const count = tally(undefined, "Real requests", { Succeeded: "ok", Failed: "bad" });
  /** How many of the latest have ended the same way. One of the two is always 0. */
  const inARow = { served: 0, failed: 0 };
  async function read() {
    const isServed = await readOnce(get);
    if (signal.aborted) return;
    inARow.served = isServed ? inARow.served + 1 : 0;
    inARow.failed = isServed ? 0 : inARow.failed + 1;
    scorecard.read(isServed);
    count(isServed ? "Succeeded" : "Failed");
  }
  every(READ_EVERY_MS, signal, () => void read());
  return inARow;
}

function chartVerdicts(stage: Stage, scorecard: Scorecard, ours: () => Cluster | undefined) {
  const { tally, signal } = stage;
  const title = "Verdict, each second";
  const countNaive = tally("naive", title, { Ready: "ok", Offline: "bad" });
  const countOurs = tally("ours", title, {
    Ready: "ok",
    "Ready, draining": "busy",
    "Ready, probe failing": "warn",
    "Not ready": "bad",
    Unknown: "unknown",
  });
  /** How many of the latest bars say Ready on both charts. */
  const inARow = { ready: 0 };
  async function draw() {
    // An interval timer drifts, and would leave some seconds of the chart empty.
    for (let due = performance.now() + 1000; !signal.aborted; due += 1000) {
      const naive = scorecard.verdictOf("naive")?.ready === "True" ? "Ready" : "Offline";
      const our = wordFor(ours());
      countNaive(naive);
      countOurs(our);
      inARow.ready = naive === "Ready" && our === "Ready" ? inARow.ready + 1 : 0;
      // Seconds that were lost to a stall are not filled in.
      while (due < performance.now()) due += 1000;
      await pause(due - performance.now(), signal);
    }
  }
  void draw();
  return inARow;
}

function wordFor(cluster: Cluster | undefined) {
  if (!cluster || cluster.ready === "Unknown") return "Unknown";
  if (cluster.ready === "False") return "Not ready";
  if (cluster.observed === "draining") return "Ready, draining";
  return cluster.observed === "ready" ? "Ready" : "Ready, probe failing";
}

interface Endpoint {
  url: string;
  ca: string;
  token: string;
}

export type Get = (
  path: string,
  signal: AbortSignal,
) => Promise<Pick<IncomingMessage, "statusCode" | "headers">>;

/** A client that keeps its connections until `signal` aborts, and throws each body away. */
function keptAlive({ url, ca, token }: Endpoint, signal: AbortSignal): Get {
  const agent = new Agent({ keepAlive: true, ca });
  onAbort(signal, () => agent.destroy());
  const headers = { authorization: `Bearer ${token}` };
  return async (path, deadline) => {
    signal.throwIfAborted();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get(url + path, { agent, headers, signal: deadline }, resolve).on("error", reject);
    });
    await finished(response.resume());
    return response;
  };
}
