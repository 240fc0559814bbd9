import { isDeepStrictEqual } from "node:util";
import type { StreamEvent } from "@/lib/core/events";
import { formatNumber } from "@/lib/util/format";
import type { FaultProxy } from "@/lab/fault-proxy";
import type { BenchContext } from "../harness/benchmark";
import { costOf, ms } from "../harness/figures";
import { percentile } from "../harness/percentile";
import type { BenchServer } from "../harness/start-server";
import { until } from "../harness/until";
import { connectClient, type Client } from "./connect-client";
import { untilLive } from "./until-live";

export const OBJECTS = 50_000;
export const CHANGED = 10;

export interface Subject {
  server: BenchServer;
  watch: string;
  objects: number;
  link: FaultProxy;
  /** Changes a few objects, and makes the store forget that it did. Gives their keys. */
  changeUnseen: (round: number) => Promise<string[]>;
  /** Gives the number of objects. */
  bareList: () => Promise<number>;
}

export type Resyncs = Awaited<ReturnType<typeof measureResyncs>>;

/** Resyncs a watch a few times, each beside a bare list. Times are medians, and stalls the worst. */
export async function measureResyncs(subject: Subject, context: BenchContext) {
  const { server, watch, objects, link } = subject;
  await untilLive(server, watch, objects, context.signal);
  const client = await connectClient(server.url, { watches: [watch] }, context);
  const rounds: Awaited<ReturnType<typeof resyncOnce>>[] = [];
  for (let round = 1; round <= (context.quick ? 1 : 3); round++) {
    link.cut();
    const keys = await subject.changeUnseen(round);
    // The first list warms the store and the client alike.
    await subject.bareList();
    rounds.push(await resyncOnce(subject, client, keys, context.signal));
  }
  client.socket.close();

  const all = (figure: "bareMs" | "resyncMs" | "cpuMs" | "longestStallMs" | "wireBytes") =>
    rounds.map((round) => round[figure]);
  return {
    objects,
    bareMs: percentile(all("bareMs"), 0.5),
    resyncMs: percentile(all("resyncMs"), 0.5),
    cpuMs: percentile(all("cpuMs"), 0.5),
    longestStallMs: Math.max(...all("longestStallMs")),
    wireBytes: Math.max(...all("wireBytes")),
    onlyChanges: rounds.every(({ onlyChanges }) => onlyChanges),
  };
}

async function resyncOnce(subject: Subject, client: Client, keys: string[], signal: AbortSignal) {
  const { server, watch, objects, link } = subject;
  const listing = performance.now();
  const listed = await subject.bareList();
  const bareMs = performance.now() - listing;
  if (listed !== objects) throw new Error(`the bare list had ${listed} of ${objects} objects`);

  const got = { keys: [] as string[], began: NaN, ended: NaN, isLive: false };
  const hear = (event: StreamEvent) => {
    if (!("watch" in event) || event.watch !== watch) return;
    if (event.type === "watch.resynced") got.ended = Date.now();
    if (event.type !== "watch.status") return;
    // The list begins with the last status before it, or after the pause that this announces.
    if (Number.isNaN(got.ended)) got.began = Date.parse(event.retryAt ?? event.at);
    else got.isLive = event.to === "live";
  };
  client.socket.on("batch", ({ events }) => events.forEach(hear));
  client.socket.on("objects", (changes) => got.keys.push(...changes.map(({ key }) => key)));
  const bytesBefore = client.wireBytes();
  const { cpuMs, longestStallMs } = await costOf(server, () => {
    link.heal();
    return until(`${watch} to resync`, signal, () => got.isLive);
  });
  client.socket.off("batch").off("objects");

  return {
    bareMs,
    resyncMs: got.ended - got.began,
    cpuMs,
    longestStallMs,
    wireBytes: client.wireBytes() - bytesBefore,
    onlyChanges: client.seen.snapshots === 1 && isDeepStrictEqual(got.keys.sort(), keys.toSorted()),
  };
}

export function describeResyncs({ resyncMs, bareMs, cpuMs }: Resyncs): string {
  const ratio = (resyncMs / bareMs).toFixed(2);
  return `${ms(resyncMs)}, or ${ratio}× a bare paged list's ${ms(bareMs)}; ${ms(cpuMs)} of CPU`;
}

export function reportResyncs(noun: string, tenth: Resyncs, full: Resyncs, context: BenchContext) {
  const { report } = context;
  const title = ({ objects }: Resyncs) =>
    `Resync of ${formatNumber(objects)} ${noun}, ${CHANGED} changed`;
  report({ what: title(tenth), measured: describeResyncs(tenth) });
  report({
    what: title(full),
    measured: describeResyncs(full),
    target: { text: "at most 2× a bare paged list", isMet: full.resyncMs <= 2 * full.bareMs },
  });
  report({
    what: "Sent to a client that follows the watch",
    measured: `${formatNumber(full.wireBytes)} B`,
    target: { text: "only the changes", isMet: tenth.onlyChanges && full.onlyChanges },
  });
  report({
    what: "Longest event-loop stall",
    measured: ms(full.longestStallMs),
    target: { text: "none over 100 ms", isMet: full.longestStallMs <= 100 },
  });
  const [work, cost] = [full.objects / tenth.objects, full.cpuMs / tenth.cpuMs];
  report({
    what: `CPU for ${work}× the ${noun}`,
    measured: `${formatNumber(cost)}×`,
    target: { text: "grows no faster than the work", isMet: cost <= work },
  });
}
