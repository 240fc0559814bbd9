import { join } from "node:path";
import Database from "better-sqlite3";
import type { EventBody } from "@/lib/core/events";
import { noCounts, nodeKey, type CheckSpec } from "@/lib/kinds/node/node";
import { Recorder } from "@/server/recorder/recorder";
import { sqliteJournal } from "@/server/store/sqlite-journal";
import { SteadyClock } from "@/server/util/clock";
import { NODES_PER_UPSTREAM } from "../harness/start-backend";

export const PROBE_MS = 5000;
export const BEAT_MS = 30_000;

const check: CheckSpec = {
  type: "http",
  path: "/health",
  timeoutMs: 1000,
  healthyIntervalMs: PROBE_MS,
  unhealthyIntervalMs: PROBE_MS,
  healthyStatuses: [200, 302],
  unhealthyStatuses: [429, 404, 500, 501, 502, 503, 504, 505],
  thresholds: { success: 2, http: 5, tcp: 2, timeout: 3 },
};

export type Simulation = ReturnType<typeof simulate>;
export type SimulatedNode = Simulation["nodes"][number];

/** The real recorder on a real file, with so many healthy nodes, under a clock that we move. */
export function simulate(dir: string, startAt: number, nodeCount: number) {
  const time = { now: startAt };
  const recorder = new Recorder({
    open: () => ({ journal: hastyJournal(dir), isStillThere: () => true }),
    limits: { retention: 40 * 86_400_000, maxSize: Infinity },
    run: { demo: false },
    contents: () => new Map(),
    clock: new SteadyClock({ wall: () => time.now, monotonic: () => time.now }),
  });

  const random = seeded(8);
  const octet = () => Math.floor(random() * 256);
  const nodes = Array.from({ length: nodeCount }, (_, index) => {
    const upstream = `gw/upstreams/${Math.floor(index / NODES_PER_UPSTREAM)}`;
    const address = `10.${octet()}.${octet()}.${index % 250}:8080`;
    return { upstream, address, key: nodeKey({ upstream, address }) };
  });
  for (const body of configure(nodes)) recorder.emit(body);

  return {
    recorder,
    time,
    nodes,
    random,
    /** Does what the recorder's timers would have done since it was last called. */
    beat(): void {
      recorder.heartbeat();
      recorder.journal.tend();
      // A second in which nothing happens, or the upkeep would wait as it does in a burst.
      recorder.journal.tend();
      recorder.journal.catchUp();
      if (recorder.journal.outage) throw new Error(recorder.journal.outage.error);
    },
  };
}

/** It writes the same pages as the server's, and never waits for the disk. */
function hastyJournal(dir: string) {
  const db = new Database(join(dir, "history.db"));
  const journal = sqliteJournal(db);
  db.exec(
    "PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 20000; PRAGMA cache_size = -500000",
  );
  return journal;
}

function* configure(nodes: { upstream: string; address: string }[]): Generator<EventBody> {
  for (const [index, { upstream, address }] of nodes.entries()) {
    if (index % NODES_PER_UPSTREAM === 0) {
      const own = nodes.slice(index, index + NODES_PER_UPSTREAM);
      const name = `service-${index / NODES_PER_UPSTREAM}`;
      yield {
        type: "upstream.configured",
        ...{ upstream, name, check, notes: [] },
        routes: [{ id: `gw/routes/${index}`, label: `/${name}/*`, enabled: true }],
        nodes: own.map((node) => ({ address: node.address, weight: 1 })),
      };
    }
    const result = { counters: noCounts, reason: "HTTP 200", warning: false };
    yield { type: "node.status", upstream, address, ...result, from: "unknown", to: "healthy" };
  }
}

/** A Lehmer generator, so that every run writes the same history. */
function seeded(seed: number): () => number {
  let state = seed;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}
