import { startFaultProxy, type FaultProxy } from "@/lab/fault-proxy";
import type { ProcessControls } from "@/lab/process";
import type { Teardown } from "@/lab/teardown";
import { every } from "@/server/util/signals";
import type { SourceKind, WatchHistory } from "../history";
import type { Random } from "../random";
import { Writer, type Store } from "../writer";

const SAMPLE_MS = 25;

export interface SiteContext {
  random: Random;
  teardown: Teardown;
  signal: AbortSignal;
}

/** One watch under test, with a proxy and a writer of its own. */
export interface Subject {
  id: string;
  proxy: FaultProxy;
  store: Store;
  writer: Writer;
  /** A watch cache starts empty, so a restart loses history as a compaction does. */
  cached: boolean;
  log: Pick<WatchHistory, "faults" | "losses" | "quiet" | "connections">;
}

/** A real server, and the watches on it. */
export interface Site {
  kind: SourceKind;
  subjects: Subject[];
  /** Its section of Watchglass's config. */
  config: object;
  process: Pick<ProcessControls, "kill" | "start">;
  history: { revision(): Promise<string>; compact(revision: string): Promise<unknown> };
  /** Enough bytes to open a watch, and too few for a burst of writes. */
  partialCatchUp: { least: number; most: number };
}

export async function startSubject(
  { port, ...subject }: Pick<Subject, "id" | "store" | "cached"> & { port: number },
  { random, teardown }: SiteContext,
): Promise<Subject> {
  const proxy = await startFaultProxy(port);
  teardown.add(proxy.stop);
  const connections: number[] = [];
  every(SAMPLE_MS, teardown.signal, () => {
    while (connections.length < proxy.accepted) connections.push(Date.now());
  });
  const writer = new Writer(subject.store, random.fork(subject.id));
  return { ...subject, proxy, writer, log: { faults: [], losses: [], quiet: [], connections } };
}
