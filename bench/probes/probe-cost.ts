import { formatNumber } from "@/lib/util/format";
import { pause } from "@/server/util/signals";
import type { BenchContext } from "../harness/benchmark";
import { startBackend } from "../harness/start-backend";
import { blackboxExporter, haproxy, watchglass, type Peer } from "./peers";
import { ON_TIME_SHARE } from "./punctuality";

const NODES = 2000;

/** Whole-process CPU for one HTTP probe on a new connection, beside the peers, one after another. */
export async function probeCost(context: BenchContext): Promise<void> {
  const { quick, signal, report } = context;
  const backend = await startBackend(context);

  async function microsecondsOf(name: string, peer: Peer, nodes: number, warmUpMs = 2000) {
    const running = await peer(backend.addresses, nodes, context);
    const read = () => Promise.all([running.cpuMs(), backend.count()]);
    await pause(warmUpMs, signal);
    const [cpuBefore, before] = await read();
    // Watchglass saves its roll-ups once a minute, and that must count.
    await pause(quick ? 4000 : peer === watchglass ? 60_000 : 10_000, signal);
    const [cpuAfter, after] = await read();
    await running.stop();

    const probes = after.requests - before.requests;
    const connections = after.connections - before.connections;
    // The two counts differ by the probes that are under way.
    if (!(connections > probes * 0.9)) {
      throw new Error(`${name} made ${probes} probes on ${connections} connections`);
    }
    const cost = ((cpuAfter - cpuBefore) * 1000) / probes;
    const rate = Math.round((probes * 1000) / (after.at - before.at));
    if (peer === watchglass && rate < nodes * ON_TIME_SHARE) {
      throw new Error(`Watchglass made only ${rate} probes a second, of ${nodes}`);
    }
    report({
      what: `${name}, ${formatNumber(nodes)} nodes at 1 s`,
      measured: `${formatNumber(Math.round(cost))} µs a probe, at ${formatNumber(rate)} a second`,
    });
    return cost;
  }

  async function costsAt(nodes: number) {
    return {
      ours: await microsecondsOf("Watchglass", watchglass, nodes, quick ? 6000 : 10_000),
      haproxy: await microsecondsOf("HAProxy", haproxy, nodes),
      blackbox: await microsecondsOf("blackbox_exporter", blackboxExporter, nodes),
    };
  }

  function compare(what: string, ratio: number, most: number, text: string): void {
    report({ what, measured: `${ratio.toFixed(2)}×`, target: { text, isMet: ratio <= most } });
  }

  const full = await costsAt(NODES);
  compare("Beside HAProxy", full.ours / full.haproxy, 2.5, "at most 2.5×");
  compare("Beside blackbox_exporter", full.ours / full.blackbox, 1 / 5, "at most a fifth");
  const tenth = await costsAt(NODES / 10);
  const growth = (10 * full.ours) / tenth.ours;
  compare("CPU for ten times the probes", growth, 10, "grows no faster than the work");
}
