import { groupBy } from "@/lib/util/group-by";
import type { Snapshot } from "@/lib/core/state";
import { startApiServer } from "@/lab/api-server";
import { startEtcd } from "@/lab/etcd";
import { startFaultProxy } from "@/lab/fault-proxy";
import { loopback } from "@/lab/free-port";
import { pause } from "@/server/util/signals";
import type { BenchContext } from "../harness/benchmark";
import { startServer } from "../harness/start-server";
import { until } from "../harness/until";
import { followStarts, ON_TIME, ON_TIME_SHARE, percent } from "./punctuality";

const CLUSTERS = 100;
const SILENT = 10;
const INTERVAL_MS = 5000;

/** A hundred clusters on one real API server, each as its own user. Ten go by a silent link. */
export async function silentClusters(context: BenchContext): Promise<void> {
  const { quick, signal, teardown, report } = context;
  const names = Array.from({ length: CLUSTERS }, (_, index) => `cluster-${index}`);
  const answering = names.filter((_, index) => index % (CLUSTERS / SILENT) !== 0);
  const etcd = await teardown.keep(startEtcd());
  const api = await teardown.keep(startApiServer({ etcd, users: names, auditLog: true, signal }));
  const link = await teardown.keep(startFaultProxy(api.port));
  link.silence();

  const clusters = names.map((name) => ({
    name,
    probe: { interval: `${INTERVAL_MS}ms` },
    kubeconfig: api.kubeconfig({
      token: api.tokens[name],
      server: answering.includes(name) ? api.url : `https://${loopback}:${link.port}`,
    }),
  }));
  const server = await startServer({ clusters }, context);
  const verdicts = async () => (await server.get<Snapshot>("state")).clusters;
  await until("a verdict on every cluster", signal, async () => {
    await pause(500, signal);
    return (await verdicts()).filter(({ observed }) => observed).length === CLUSTERS;
  });

  const rounds = quick ? 3 : 8;
  const { length: earlier } = await api.auditEvents();
  const shareOnTime = await followStarts(server, "cluster");
  // A little over, so that a probe on the edge is not missed.
  await pause(rounds * INTERVAL_MS + 200, signal);
  const share = await shareOnTime();
  const arrivals = (await api.auditEvents())
    .slice(earlier)
    .filter(({ stage, requestURI }) => stage === "RequestReceived" && requestURI === "/readyz");
  const byUser = groupBy(arrivals, ({ user }) => user.username);
  const fewest = Math.min(...answering.map((name) => byUser.get(name)?.length ?? 0));
  report({
    what: `${CLUSTERS} clusters at 5 s, ${SILENT} of them silent`,
    measured: `${percent(share)} on time; the API server saw at least ${fewest} of ${rounds} probes from each of the others`,
    target: { text: ON_TIME, isMet: share >= ON_TIME_SHARE && fewest >= rounds },
  });

  const right = (await verdicts()).filter(
    ({ name, observed, stale }) =>
      !stale && observed === (answering.includes(name) ? "ready" : "unreachable"),
  );
  report({
    what: "Verdicts that are right and fresh",
    measured: `${right.length} of ${CLUSTERS}`,
    target: { text: "all", isMet: right.length === CLUSTERS },
  });
}
