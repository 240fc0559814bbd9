import { setImmediate as breathe } from "node:timers/promises";
import type { EventBody } from "@/lib/core/events";
import { noCounts, nodeKey, type NodeStatus } from "@/lib/kinds/node/node";
import { isoTime, type Summary } from "@/lib/model/fields";
import { floorTo } from "@/lib/util/interval";
import { BEAT_MS, simulate, type SimulatedNode, type Simulation } from "./simulation";

export const NODES = 10_000;
const WEEK_MS = 7 * 86_400_000;
export const WEEK_EVENTS = 1_000_000;
const CLUSTERS = ["eu-1", "eu-2", "us-1", "us-2", "ap-1"];
const WATCHES = CLUSTERS.flatMap((cluster) => [`${cluster}/pods`, `${cluster}/deployments`]);
const OBJECTS_PER_WATCH = 2000;
/** As often as a checkpoint is due. More commits would write the same rows, and take minutes longer. */
const COMMIT_MS = 3_600_000;

/** Events, each with how long after the start of their episode it comes. */
type Episode = [afterMs: number, body: EventBody][];

/**
 * Records about 1,000,000 events a week, up to `events`, from 10,000 nodes, 10 watches and 5 clusters.
 * Of those, about 80% are object changes, 15% are of nodes, and the rest are of watches and clusters
 * or are heartbeats.
 */
export async function writeWeek(dir: string, events: number, signal: AbortSignal) {
  const length = (WEEK_MS * events) / WEEK_EVENTS;
  const from = floorTo(Date.now() - 1.1 * length - 3_600_000, COMMIT_MS);
  const simulation = simulate(dir, from, NODES);
  const { recorder, time } = simulation;
  const episodes = new Episodes(simulation);
  const written = {
    /** The time of each object's change, and of each node's change of status. */
    changes: [] as number[],
    nodes: [] as number[],
    failures: [] as { at: number; key: string }[],
  };

  const isShort = (now: number, seq: number) =>
    seq < events || now < from + length || now % COMMIT_MS !== 0;
  let due: [at: number, body: EventBody][] = [];
  try {
    for (let beat = from, seq = 0; isShort(beat, seq); beat += BEAT_MS) {
      for (const episode of episodes.during(beat)) {
        const start = beat + Math.floor(simulation.random() * BEAT_MS);
        for (const [afterMs, body] of episode) due.push([start + afterMs, body]);
      }
      const now = due.filter(([at]) => at < beat + BEAT_MS).sort(([a], [b]) => a - b);
      due = due.filter(([at]) => at >= beat + BEAT_MS);
      for (const [at, body] of now) {
        time.now = at;
        recorder.emit(body);
        if (body.type === "object.changed") written.changes.push(at);
        if (body.type !== "node.status") continue;
        written.nodes.push(at);
        if (body.to === "unhealthy") written.failures.push({ at, key: nodeKey(body) });
      }
      time.now = beat + BEAT_MS;
      if (time.now % COMMIT_MS !== 0) {
        recorder.emit(heartbeat(time.now));
        continue;
      }
      simulation.beat();
      recorder.flush();
      seq = recorder.committed().seq;
      await breathe(undefined, { signal });
    }
    return { ...written, from, to: time.now };
  } finally {
    recorder.close();
  }
}

/** What goes on in the estate. The rates are for each 30 s. */
class Episodes {
  private revision = 1;
  /** When each thing's present trouble will be over. */
  private readonly busyUntil = new Map<string, number>();

  constructor(private readonly simulation: Simulation) {
    const { recorder } = simulation;
    for (const cluster of CLUSTERS) {
      const thresholds = { failureThresholdMs: 30_000, successThresholdMs: 30_000 };
      recorder.emit({ type: "cluster.configured", cluster, intervalMs: 5000, ...thresholds });
      recorder.emit(observed(cluster, "ready"));
    }
    for (const watch of WATCHES) {
      const objects = Array.from({ length: OBJECTS_PER_WATCH }, (_, index) => object(index, 1));
      const spec = { kind: "kubernetes", target: watch, silenceLimitMs: 30_000 } as const;
      recorder.emit({ type: "watch.added", watch, ...spec });
      const listed = { revision: "1", objects: objects.length, durationMs: 90 };
      recorder.emit({ type: "watch.listed", watch, ...listed }, objects);
      recorder.emit(status(watch, "syncing", "live"));
    }
  }

  *during(beat: number): Generator<Episode> {
    const { random, nodes } = this.simulation;
    const times = (rate: number) => Array.from({ length: Math.floor(rate + random()) });
    const any = <Item>(items: readonly Item[]) =>
      items[Math.floor(random() * items.length)] as Item;
    const claim = (name: string) => {
      if ((this.busyUntil.get(name) ?? 0) > beat) return false;
      this.busyUntil.set(name, beat + 6 * BEAT_MS);
      return true;
    };

    for (const watch of times(30).map(() => any(WATCHES))) yield [[0, this.change(watch)]];
    // A rollout.
    for (const watch of times(0.05).map(() => any(WATCHES))) {
      yield Array.from({ length: 200 }, (_, n) => [Math.floor(n / 20) * 900, this.change(watch)]);
    }
    const failing = times(1.6).map(() => any(nodes));
    // A rack goes, about twice a day.
    if (random() < 0.0007) failing.push(...times(400).map(() => any(nodes)));
    for (const node of failing)
      if (claim(node.key)) yield failure(node, 10_000 + random() * 90_000);
    for (const watch of times(0.2).map(() => any(WATCHES))) {
      if (claim(watch)) yield reconnect(watch, beat, random() < 0.2);
    }
    for (const cluster of times(0.05).map(() => any(CLUSTERS))) {
      if (!claim(cluster)) continue;
      const states = ["draining", "unreachable", "ready"] as const;
      yield states.map((state, n) => [n * 10_000, observed(cluster, state)]);
    }
  }

  private change(watch: string): EventBody {
    const index = Math.floor(this.simulation.random() * OBJECTS_PER_WATCH);
    const { summary: after, ...entry } = object(index, ++this.revision);
    const before = object(index, this.revision - 1).summary;
    const change = { change: "modified", inferred: false, before, after } as const;
    return { type: "object.changed", watch, ...entry, ...change };
  }
}

function object(index: number, revision: number) {
  const name = `service-${index}`;
  const summary: Summary = {
    labels: { app: name },
    generation: revision,
    replicas: { wanted: 3, ready: revision % 4 },
    images: [`registry.example/${name}:1.${revision % 90}`],
  };
  const identity = `5f0c2b9e-7d41-4c6a-9b1e-${String(index).padStart(12, "0")}`;
  return { key: `shop/${name}`, revision: String(revision), identity, summary };
}

function heartbeat(now: number): EventBody {
  const at = isoTime(now);
  const watches = WATCHES.map((id) => ({ id, confirmedAt: at, revision: "1" }));
  const clusters = CLUSTERS.map((name) => ({ name, observedAt: at }));
  return { type: "heartbeat", watches, clusters, nodes: [] };
}

function failure({ upstream, address }: SimulatedNode, lastsMs: number): Episode {
  const turn = (from: NodeStatus, to: NodeStatus, reason: string): EventBody => ({
    type: "node.status",
    ...{ upstream, address, from, to, reason, counters: noCounts, warning: false },
  });
  const end = Math.floor(lastsMs);
  return [
    [0, turn("healthy", "mostly_healthy", "connection refused")],
    [5000, turn("mostly_healthy", "unhealthy", "connection refused")],
    [end, turn("unhealthy", "mostly_unhealthy", "HTTP 200")],
    [end + 5000, turn("mostly_unhealthy", "healthy", "HTTP 200")],
  ];
}

function reconnect(watch: string, at: number, resyncs: boolean): Episode {
  const resync: EventBody = {
    type: "watch.resynced",
    ...{ watch, cause: "expired", detail: "too old resource version", from: "1", to: "2" },
    ...{ unseenSince: isoTime(at), added: 0, modified: 0, deleted: 0, durationMs: 120 },
  };
  return [
    [0, status(watch, "live", "retrying")],
    ...(resyncs ? ([[1500, resync]] satisfies Episode) : []),
    [2000, status(watch, "retrying", "live")],
  ];
}

type Status = "syncing" | "live" | "retrying";

function status(watch: string, from: Status, to: Status): EventBody {
  const error = to === "retrying" ? "connection reset" : undefined;
  return { type: "watch.status", watch, from, to, error, reconnects: 1, confirmedAt: null };
}

function observed(cluster: string, state: "ready" | "draining" | "unreachable"): EventBody {
  const failedChecks = state === "draining" ? ["shutdown"] : [];
  return {
    type: "cluster.observed",
    ...{ cluster, observed: state, failedChecks, ready: "True", reason: `it is ${state}` },
    readyz: { path: "/readyz", failedChecks },
    livez: { path: "/livez", failedChecks: [] },
  };
}
