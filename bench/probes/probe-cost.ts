import { formatNumber } from "@/lib/util/format";
import { FULL_HANDSHAKE_MS } from "@/server/probing/tls-session";
import { pause } from "@/server/util/signals";
import type { BenchContext } from "../harness/benchmark";
import { mib } from "../harness/figures";
import { startBackend, type Backend } from "../harness/start-backend";
import { blackboxExporter, haproxy, watchglass, type Peer } from "./peers";
import { ON_TIME_SHARE } from "./punctuality";
import type { Load } from "./serve-nodes";

const NODES = 2000;
/** Watchglass saves its roll-ups once a minute, and that must count. */
const MINUTE_MS = 60_000;

interface Sample extends Load {
  name: string;
  peer: Peer;
  warmUpMs: number;
  forMs: number;
}

/** Whole-process CPU for one HTTP probe on a new connection, beside the peers, one after another. */
export async function probeCost(context: BenchContext): Promise<void> {
  const { quick } = context;
  const backend = await startBackend(context);
  const own = { warmUpMs: quick ? 8000 : 10_000, forMs: quick ? 8000 : MINUTE_MS };
  const theirs = { warmUpMs: 2000, forMs: quick ? 5000 : 10_000 };
  const costOf = (name: string, peer: Peer, nodes = NODES) => {
    const times = peer === watchglass ? own : theirs;
    return microsecondsOf({ name, peer, nodes, interval: 1, ...times }, backend, context);
  };

  const ours = await costOf("Watchglass", watchglass);
  const ofHaproxy = await costOf("HAProxy", haproxy);
  const ofBlackbox = await costOf("blackbox_exporter", blackboxExporter);
  compare(context, "Beside HAProxy", ours / ofHaproxy, 1.8, "at most 1.8×");
  compare(context, "Beside blackbox_exporter", ours / ofBlackbox, 1 / 5, "at most a fifth");
  const growth = (10 * ours) / (await costOf("Watchglass", watchglass, NODES / 10));
  compare(context, "CPU for ten times the probes", growth, 10, "grows no faster than the work");
}

/** The same over TLS 1.3, with the certificate verified. */
export async function httpsCost(context: BenchContext): Promise<void> {
  const backend = await startBackend(context, { tls: true });
  const load = { nodes: NODES, interval: 5, warmUpMs: 7000 };
  // Even a quick run must take in one full handshake of each node.
  const forMs = FULL_HANDSHAKE_MS + load.interval * 1000;
  const ours = { ...load, name: "Watchglass", peer: watchglass, forMs };
  const theirs = { ...load, name: "HAProxy", peer: haproxy, forMs: 10_000 };
  const ratio =
    (await microsecondsOf(ours, backend, context)) /
    (await microsecondsOf(theirs, backend, context));
  compare(context, "Beside HAProxy", ratio, 2, "at most 2×");
}

async function microsecondsOf(sample: Sample, backend: Backend, context: BenchContext) {
  const { name, peer, nodes, interval, warmUpMs, forMs } = sample;
  const { signal, report } = context;
  const running = await peer({ nodes, interval }, backend, context);
  const read = () => Promise.all([running.read(), backend.count()]);
  await pause(warmUpMs, signal);
  const [{ cpuMs: cpuBefore }, before] = await read();
  await pause(forMs, signal);
  const [{ cpuMs: cpuAfter, peakRssBytes }, after] = await read();
  await running.stop();

  const probes = after.requests - before.requests;
  const connections = after.connections - before.connections;
  // The two counts differ by the probes that are under way.
  if (!(connections > probes * 0.9)) {
    throw new Error(`${name} made ${probes} probes on ${connections} connections`);
  }
  const cost = ((cpuAfter - cpuBefore) * 1000) / probes;
  const rate = Math.round((probes * 1000) / (after.at - before.at));
  if (peer === watchglass && rate < (nodes / interval) * ON_TIME_SHARE) {
    throw new Error(`Watchglass made only ${rate} probes a second, of ${nodes / interval}`);
  }
  const memory = peakRssBytes === undefined ? "" : `, in at most ${mib(peakRssBytes)}`;
  report({
    what: `${name}, ${formatNumber(nodes)} nodes at ${interval} s`,
    measured: `${formatNumber(Math.round(cost))} µs a probe, at ${formatNumber(rate)} a second${memory}`,
  });
  return cost;
}

function compare(
  { report }: BenchContext,
  what: string,
  ratio: number,
  most: number,
  text: string,
) {
  report({ what, measured: `${ratio.toFixed(2)}×`, target: { text, isMet: ratio <= most } });
}
