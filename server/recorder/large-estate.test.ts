import { expect, test } from "vitest";
import { exported } from "@/test/incident-files";
import { handClock, historyOf, NOON, recorderForTest } from "@/test/recorder-for-test";
import { loadIncident } from "../queries/incidents/load-incident";
import { pointsOf } from "../queries/recording";
import { MOST_FINE_NODES } from "./rollups";

const id = "node-latency:u@n7";
const range = { from: NOON, to: NOON + 600_000 };

/** Probes each node every 5 s for 150 s. Each answers in 10 ms, but for one spike. */
function probed(nodes) {
  const { clock, pass } = handClock();
  const made = recorderForTest({ clock });
  for (let second = 0; second < 150; second += 5) {
    for (let n = 0; n < nodes; n++) {
      const latencyMs = n === 7 && second === 70 ? 850 : 10;
      made.recorder.sighted({ of: "node", key: `u@n${n}`, latencyMs });
    }
    made.recorder.sighted({ of: "cluster", name: "c", latencyMs: 3 });
    pass(5000);
    if (second % 30 === 25) made.recorder.heartbeat();
    made.recorder.journal.catchUp();
  }
  return made;
}

test("a small estate keeps every bucket", () => {
  const points = pointsOf(probed(MOST_FINE_NODES).recorder.journal.history, id, range);
  expect(points).toHaveLength(30);
  expect(points[14]).toEqual({ at: NOON + 70_000, count: 1, mean: 850, max: 850 });
});

test("a large estate's nodes are saved by the minute, and no spike is made smaller", () => {
  const { recorder } = probed(MOST_FINE_NODES + 1);
  const points = pointsOf(historyOf(recorder), id, range);
  expect(points.map(({ at, ms, count }) => [(at - NOON) / 1000, ms, count])).toEqual([
    [0, 60_000, 12],
    [60, 60_000, 12],
    ...[120, 125, 130, 135, 140, 145].map((second) => [second, undefined, 1]),
  ]);
  expect(points[1].mean / 80).toBeCloseTo(1, 1);
  expect(points[1].max).toBeGreaterThanOrEqual(850);
  expect(points[1].max).toBeLessThan(850 * 1.021);

  expect(pointsOf(historyOf(recorder), "cluster-latency:c", range)).toHaveLength(30);
  expect(recorder.sightings.rollups.points(id, 0, NOON + 150_000)).toHaveLength(30);
});

test("after a restart a live chart has the minutes, and the last ends when the server did", () => {
  const first = probed(MOST_FINE_NODES + 1);
  first.close();
  const { recorder } = recorderForTest({ dir: first.dir, clock: handClock(NOON + 200_000).clock });
  const points = recorder.sightings.rollups.points(id, 0, NOON + 200_000);
  expect(points.map(({ ms, count }) => [ms, count])).toEqual([
    [60_000, 12],
    [60_000, 12],
    [30_001, 6],
  ]);
});

test("an incident file carries the minutes as they are", async () => {
  const own = probed(MOST_FINE_NODES + 1).own();
  const { history } = await loadIncident(await exported(own, range));
  expect(pointsOf(history, id, range)).toEqual(pointsOf(own.history, id, range));
});
