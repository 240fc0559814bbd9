import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const DESCRIPTORS = "/proc/self/fd";

export interface Resources {
  heapBytes: number;
  rssBytes: number;
  /** Those that keep the process alive: Node does not list unref'd ones. */
  timers: number;
  sockets: number;
  /** Absent where there is no /proc. `sockets` then misses HTTP/2 and idle pooled ones. */
  descriptors?: number;
}

/** What this process holds. Probes come and go, so each count is the least seen in a second. */
export async function measureResources(): Promise<Resources> {
  const samples = [];
  for (let taken = 0; taken < 10; taken++) {
    samples.push(countHandles());
    await sleep(100);
  }
  if (!globalThis.gc) throw new Error("measuring memory needs node --expose-gc");
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  const descriptors = samples.flatMap((sample) => sample.descriptors ?? []);
  return {
    heapBytes: heapUsed,
    rssBytes: rss,
    timers: Math.min(...samples.map(({ timers }) => timers)),
    sockets: Math.min(...samples.map(({ sockets }) => sockets)),
    descriptors: descriptors.length > 0 ? Math.min(...descriptors) : undefined,
  };
}

function countHandles(): Pick<Resources, "timers" | "sockets" | "descriptors"> {
  const active = process.getActiveResourcesInfo();
  const timers = active.filter((type) => type === "Timeout").length;
  if (!existsSync(DESCRIPTORS)) {
    return { timers, sockets: active.filter((type) => type.startsWith("TCP")).length };
  }
  const targets = readdirSync(DESCRIPTORS).flatMap(targetOf);
  const sockets = targets.filter((target) => target.startsWith("socket:")).length;
  return { timers, sockets, descriptors: targets.length };
}

function targetOf(descriptor: string): string[] {
  try {
    return [readlinkSync(`${DESCRIPTORS}/${descriptor}`)];
  } catch {
    // The listing's own descriptor is in the list, and is closed by now.
    return [];
  }
}
