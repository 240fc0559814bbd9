import { expect, test } from "vitest";
import { at } from "@/test/soak-history";
import { checkHeap, checkThreads } from "./check-process";
import { checkAgents, checkFailovers, checkOneWriter, untriedOnReplicas } from "./check-replicas";

const row = (epoch, seqs, runs = []) => ({ position: seqs[0], epoch, seqs, runs });
const handedOver = [row(1, [1, 2], [1]), row(1, [3]), row(2, [4, 5], [4])];

test("a log that passes from one epoch to the next has one writer", () => {
  expect(checkOneWriter(handedOver)).toEqual([]);
});

test.each([
  ["an old leader appends", row(1, [6]), /epoch 1, after one of epoch 2/],
  ["an event is written twice", row(2, [5, 6]), /does not go on from event 5/],
  ["two runs share an epoch", row(2, [6], [6]), /begins 1 runs, and not 0/],
  ["a run goes on under a new epoch", row(3, [6]), /begins 0 runs, and not 1/],
])("the log has had two writers when %s", (_, last, words) => {
  expect(checkOneWriter([...handedOver, last])).toEqual([expect.stringMatching(words)]);
});

const kill = { kind: "kill", from: 10_000, to: 20_000, probedAt: 21_000 };
const run = (seq, seconds, id) => ({ type: "run.started", seq, at: at(seconds), run: id });
const gap = (from, to, cause) => ({ type: "observation.gap", from: at(from), to: at(to), cause });
const look = (seconds, shows, seq, id) => ({
  ...{ replica: "second", at: seconds * 1000, answeredAt: seconds * 1000 },
  ...{ shows, seq, run: id },
});
const events = [run(1, 0, "a"), run(5, 16, "b"), gap(10, 16)];
const copy = { name: "first", count: 9, digest: "x" };
const sound = {
  faults: [kill],
  looks: [look(11, "fresh", 4, "a"), look(14, "stale", 4, "a"), look(15, "unrecorded", 7, "c")],
  copies: [copy, copy],
};

test("a failover that is a gap, and was shown as stale, is sound", () => {
  expect(checkFailovers(sound, events)).toEqual([]);
  expect(checkAgents(sound, events, "edge")).toEqual([]);
});

test.each([
  ["nobody takes over", {}, events.slice(0, 1), /nobody led/],
  ["it leaves no gap", {}, events.slice(0, 2), /is not a gap/],
  ["a follower stays fresh", { looks: [look(14, "fresh", 4, "a")] }, events, /was fresh 4.0 s/],
  [
    "what was shown is replaced",
    { looks: [look(9, "fresh", 6, "a")] },
    events,
    /event 6.* is lost/,
  ],
  ["the copies differ", { copies: [copy, { ...copy, digest: "y" }] }, events, /differ/],
])("a failover is at fault when %s", (_, changes, recorded, words) => {
  expect(checkFailovers({ ...sound, ...changes }, recorded)).toEqual([
    expect.stringMatching(words),
  ]);
});

test("the agents are at fault when their nodes go unprobed, or are taken for down", () => {
  const down = { type: "node.status", upstream: "static/edge", to: "unhealthy", at: at(12) };
  expect(checkAgents({ faults: [{ ...kill, probedAt: Infinity }] }, [down], "edge")).toEqual([
    expect.stringMatching(/were not probed/),
    expect.stringMatching(/was marked down/),
  ]);
});

test("a kind of fault that never came is named", () => {
  expect(untriedOnReplicas(sound)).toContain("the replicas had no freeze");
  expect(untriedOnReplicas(sound)).not.toContain("the replicas had no kill");
});

test("a thread's death is sound only if it comes back, and the probing thread's is a gap", () => {
  const deaths = ["probing", "queries"].map((name) => ({
    name,
    from: 5000,
    to: 5010,
    isBack: true,
  }));
  expect(checkThreads(deaths, [gap(4.9, 6, "crash")])).toEqual([]);
  expect(checkThreads([{ ...deaths[0], isBack: false }], [gap(4.9, 6, "stall")])).toEqual([
    "no queries thread was killed",
    expect.stringMatching(/nothing came after/),
    expect.stringMatching(/is not a gap/),
  ]);
});

test("a heap may grow while it warms up, and not after", () => {
  const heap = (...mebibytes) => mebibytes.map((each) => ({ at: 0, bytes: each * 2 ** 20 }));
  expect(checkHeap(heap(30, 40, 41))).toEqual([]);
  expect(checkHeap(heap(30, 40, 50))).toEqual([expect.stringMatching(/40.0 MiB.* 50.0 MiB/)]);
  expect(checkHeap(heap(30))).toEqual(["the heap was not measured twice"]);
});
