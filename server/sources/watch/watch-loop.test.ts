import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { runWatch } from "@/test/run-watch";
import { HistoryLost, Throttled } from "./source";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());
const pass = (ms) => vi.advanceTimersByTimeAsync(ms);

const item = (key, revision) => ({ key, revision, identity: key, value: undefined });

/** A source whose content and open stream the test holds in its hands. */
function handSource({ onWatch = undefined } = {}) {
  const source = {
    silenceLimitMs: 60_000,
    auditAfterOutageMs: 10_000,
    identitySurvivesRewind: true,
    revision: "1",
    items: [item("a", "1")],
    lists: 0,
    streams: [],
    async list() {
      source.lists += 1;
      return { cursor: { revision: source.revision }, items: [...source.items] };
    },
    watch: (from, sink, signal) =>
      new Promise((end, fail) => {
        signal.addEventListener("abort", () => fail(signal.reason));
        const put = (entry) => sink.advanced(entry.revision, [{ kind: "put", item: entry }]);
        source.streams.push({ from: from.revision, at: Date.now(), sink, put, end, fail });
        sink.opened();
        onWatch?.(source.streams.at(-1));
      }),
  };
  return source;
}

test("a clean end reconnects with no delay, and an error only after one", async () => {
  const source = handSource();
  const watch = runWatch(source);
  await pass(5000);

  source.streams[0].end();
  await pass(0);
  expect(source.streams).toHaveLength(2);

  source.streams[1].fail(new Error("boom"));
  await pass(249);
  expect(source.streams).toHaveLength(2);
  expect(watch.state()).toMatchObject({ status: "retrying", error: "boom" });
  const { retryAt } = watch.state();
  await pass(2000);
  expect(source.streams[2].at).toBe(Date.parse(retryAt));
  expect(watch.state()).toMatchObject({ status: "live", reconnects: 1, error: undefined });
  expect(watch.state().lastError.message).toBe("boom");
});

test.each([
  ["fails", (stream) => stream.fail(new Error("boom"))],
  ["ends empty", (stream) => stream.end()],
  ["has lost its history", (stream) => stream.fail(new HistoryLost("expired", "gone"))],
  [
    "replays the same changes",
    (stream) => (stream.put(item("a", "6")), stream.put(item("a", "7")), stream.end()),
  ],
  ["sends only a bookmark", (stream) => (stream.sink.advanced("1", []), stream.end())],
])(
  "a stream that always %s at once is neither a hot loop nor given up on",
  async (_how, onWatch) => {
    const source = handSource({ onWatch });
    const watch = runWatch(source);
    await pass(600_000);

    const gaps = source.streams.slice(1).map(({ at }, i) => at - source.streams[i].at);
    expect(Math.max(...gaps)).toBeLessThanOrEqual(10_000);
    // Up to two ends are resumed at once, and five steps of the backoff are below its cap.
    expect(Math.min(...gaps.slice(2 + 5))).toBeGreaterThanOrEqual(5000);
    expect(gaps.length).toBeGreaterThanOrEqual(60);
    expect(source.lists).toBeLessThanOrEqual(source.streams.length);
    expect(watch.state().status).toBe("retrying");
  },
);

test("history that is lost again soon after each resync does not become a loop of lists", async () => {
  const lose = (stream) => setTimeout(() => stream.fail(new HistoryLost("expired", "gone")), 1200);
  const source = handSource({ onWatch: lose });
  runWatch(source);
  await pass(120_000);
  expect(source.lists).toBeLessThan(26);
  expect(source.lists).toBeGreaterThan(10);
});

test("an idle watch whose store is compacted between its streams resyncs, and is never `retrying`", async () => {
  const lose = (stream) =>
    setTimeout(() => stream.fail(new HistoryLost("expired", "gone")), 15_000);
  const watch = runWatch(handSource({ onWatch: lose }));
  await pass(50_000);
  expect(watch.resyncs()).toHaveLength(3);
  expect(watch.statuses().map(({ to }) => to)).not.toContain("retrying");
});

test("a consumer gets a resync's changes as a shortcut, unless the history was another", async () => {
  const source = handSource();
  source.items = [item("a", "1"), item("b", "1"), item("c", "1"), item("d", "1")];
  const consumer = { replace: vi.fn(), update: vi.fn() };
  runWatch(source, { consumer });
  await pass(3000);

  const [changed, madeAgain] = [item("b", "2"), { ...item("c", "3"), identity: "new" }];
  Object.assign(source, { revision: "4", items: [item("a", "1"), changed, madeAgain] });
  source.streams[0].fail(new HistoryLost("compacted", "gone"));
  await pass(20_000);
  source.streams[1].fail(new HistoryLost("rewound", "restored"));
  await pass(20_000);

  expect(consumer.replace.mock.calls.map(([, shortcut]) => shortcut)).toEqual([
    undefined,
    [
      { kind: "delete", key: "c", revision: "3" },
      { kind: "delete", key: "d", revision: "4" },
      { kind: "put", item: changed },
      { kind: "put", item: madeAgain },
    ],
    undefined,
  ]);
});

test("a resync's unseen time starts when the watch was last complete, not at its last event", async () => {
  const source = handSource();
  const watch = runWatch(source);
  await pass(3000);
  source.streams[0].sink.confirmed();
  const completeAt = new Date().toISOString();
  await pass(3000);
  source.streams[0].put(item("a", "2"));
  source.streams[0].fail(new HistoryLost("compacted", "gone"));
  await pass(0);
  expect(watch.resyncs()).toMatchObject([{ from: "2", unseenSince: completeAt }]);
});

test("a Retry-After is honoured, up to a minute", async () => {
  const source = handSource({ onWatch: (stream) => stream.fail(new Throttled("busy", 3_600_000)) });
  runWatch(source);
  await pass(61_000);
  expect(source.streams.map(({ at }) => at - source.streams[0].at)).toEqual([0, 60_000]);
});

test("a resync whose list fails is tried again, and is recorded once with its first cause", async () => {
  const source = handSource();
  const watch = runWatch(source);
  await pass(2000);
  const { confirmedAt } = watch.statuses().at(-1);

  vi.spyOn(source, "list").mockRejectedValueOnce(new Error("no list"));
  source.streams[0].fail(new HistoryLost("compacted", "gone", "7"));
  await pass(5000);

  expect(watch.errors()).toEqual(["gone", "no list"]);
  expect(watch.resyncs()).toMatchObject([{ cause: "compacted", compactedAt: "7" }]);
  expect(Date.parse(watch.resyncs()[0].unseenSince)).toBe(Date.parse(confirmedAt));
});

test("after the machine has slept, the watch is no longer live", async () => {
  const source = handSource();
  const watch = runWatch(source);
  await pass(1000);
  vi.setSystemTime(Date.now() + 3_600_000);
  await pass(250);
  expect(watch.state()).toMatchObject({ status: "retrying", error: "no sign of life for 3600 s" });
});

test("an audit that finds a stuck stream reopens it, so the change is real and not inferred", async () => {
  const source = handSource({
    onWatch: (stream) => source.streams.length > 1 && stream.put(item("b", "2")),
  });
  const watch = runWatch(source, { auditMs: 5000 });
  await pass(1000);
  Object.assign(source, { revision: "2", items: [item("a", "1"), item("b", "2")] });
  await pass(14_000);

  expect(watch.errors()).toEqual([expect.stringMatching(/differs from the watch in b; reopening/)]);
  expect(watch.changes()).toEqual(["added b"]);
  expect(watch.resyncs()).toEqual([]);
  expect(watch.state().audit).toEqual({ at: expect.any(String) });
});

test("a difference that outlasts a reopened stream is repaired as drift, since the last audit", async () => {
  const source = handSource();
  const watch = runWatch(source, { auditMs: 5000 });
  await pass(6000);
  const audited = watch.state().audit.at;
  source.items = [];
  await pass(20_000);

  expect(watch.changes()).toEqual(["deleted a?"]);
  expect(watch.resyncs()).toMatchObject([{ cause: "drift", deleted: 1, unseenSince: audited }]);
  expect(watch.state()).toMatchObject({ status: "live", objects: 0 });
});

test("an audit waits for a change that its list saw before the stream did", async () => {
  const source = handSource();
  const watch = runWatch(source, { auditMs: 5000 });
  await pass(1000);
  Object.assign(source, { revision: "3", items: [item("a", "2"), item("b", "3")] });
  await pass(5500);
  source.streams[0].put(item("a", "2"));
  await pass(2000);
  source.streams[0].put(item("b", "3"));
  await pass(2000);

  expect(watch.errors()).toEqual([]);
  expect(watch.reporter.ofType("watch.audited")).toHaveLength(1);
});

test("an audit that cannot be made says why, and leaves the watch live", async () => {
  const source = handSource();
  const watch = runWatch(source, { auditMs: 5000 });
  await pass(1000);
  vi.spyOn(source, "list").mockRejectedValue(new Error("too busy"));
  await pass(12_000);
  expect(source.list).toHaveBeenCalledTimes(2);
  expect(watch.state()).toMatchObject({ status: "live", audit: { error: "too busy" } });
});

test("a delete of something never seen is drift, and none of its revision is applied twice", async () => {
  const source = handSource();
  const watch = runWatch(source);
  await pass(2000);
  Object.assign(source, { revision: "5", items: [item("a", "5")] });
  const [{ sink, fail }] = source.streams;
  const updates = [
    { kind: "put", item: item("a", "5") },
    { kind: "delete", key: "ghost", revision: "5" },
  ];
  await Promise.resolve()
    .then(() => sink.advanced("5", updates))
    .catch(fail);
  await pass(0);

  expect(watch.changes()).toEqual(["modified a?"]);
  expect(watch.resyncs()).toMatchObject([{ cause: "drift", from: "1", to: "5" }]);
});

test("a stopped watch leaves no timer behind, even in the middle of a backoff", async () => {
  const watch = runWatch(handSource({ onWatch: (stream) => stream.fail(new Error("boom")) }));
  await pass(3000);
  await watch.stop();
  expect(vi.getTimerCount()).toBe(0);
});

test("a value is let go as soon as it is read, and the consumer gets its digest instead", async () => {
  const source = handSource();
  const held = [];
  source.list = async (_signal, { onRead }) => {
    const items = ["a", "b"].map((key) => ({ ...item(key, "1"), value: `whole ${key}` }));
    for (const one of items) held.push((onRead(one), one.value));
    return { cursor: { revision: "1" }, items };
  };
  const consumer = { digest: ({ value }) => value.length, replace: vi.fn(), update: vi.fn() };
  runWatch(source, { consumer });
  runWatch(source);
  await pass(0);
  source.streams[0].put({ ...item("a", "2"), value: "new" });

  expect(held).toEqual([7, 7, undefined, undefined]);
  expect(consumer.replace.mock.calls[0][0]).toMatchObject([{ value: 7 }, { value: 7 }]);
  expect(consumer.update.mock.calls).toMatchObject([[[{ item: { value: 3 } }]]]);
});
