import { readCluster } from "../kinds/cluster/read-cluster";
import { nodeReadings } from "../kinds/node/read-node";
import { isStalled, watchReadings, watchSince } from "../kinds/watch/read-watch";
import { compareTones, staleReading, type Reading } from "../model/reading";
import type { Cluster, UpstreamNode, Watch } from "../core/state";
import type { Trail } from "../model/trail";

export function readTrail<Value extends string>(
  trail: Trail<Value>,
  readings: Record<Value, Reading>,
): Trail<Reading> {
  return trail.map(({ at, value }) => ({ at, value: readings[value] }));
}

export function nodeTrail(node: UpstreamNode): Trail<Reading> {
  return readTrail(node.trail, nodeReadings);
}

export function watchTrail(watch: Watch, now: number): Trail<Reading> {
  const trail = readTrail(watch.trail, watchReadings);
  if (!isStalled(watch, now)) return trail;
  return [...trail, { at: watchSince(watch, now), value: staleReading }];
}

/** Ready and what was observed, read together as `readCluster` reads the present. */
export function clusterTrail({ readyTrail, observedTrail }: Cluster): Trail<Reading> {
  const times = [...new Set([...readyTrail, ...observedTrail].map(({ at }) => at))].sort();
  return times.map((at) => {
    const ready = readyTrail.findLast((entry) => entry.at <= at)?.value ?? "stale";
    const observed = observedTrail.findLast((entry) => entry.at <= at)?.value ?? "stale";
    const unseen = ready === "stale" || observed === "stale";
    return { at, value: unseen ? staleReading : readCluster({ ready, observed }) };
  });
}

/** At each moment, the worst reading of any of the trails. */
export function worstTrail(trails: readonly Trail<Reading>[]): Trail<Reading> {
  const steps = trails
    .flatMap((trail) =>
      trail.map(({ at, value }, index) => ({ at, value, left: trail[index - 1]?.value })),
    )
    // Times in UTC sort as text, at a fraction of the cost of parsing them.
    .sort((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at)));
  const inForce = new Map<Reading, number>();
  const worst: { at: string; value: Reading }[] = [];

  for (const { at, value, left } of steps) {
    if (left) inForce.set(left, (inForce.get(left) ?? 0) - 1);
    inForce.set(value, (inForce.get(value) ?? 0) + 1);
    let reading = value;
    inForce.forEach((count, other) => {
      if (count > 0 && compareTones(other.tone, reading.tone) < 0) reading = other;
    });
    if (worst.at(-1)?.value !== reading) worst.push({ at, value: reading });
  }
  return worst;
}
