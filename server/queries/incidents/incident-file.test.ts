import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { INCIDENT_LIMITS } from "@/lib/protocol/incident";
import { toSnapshot } from "@/lib/core/state";
import { anyHistory } from "@/test/any-history";
import { exported, readIncident } from "@/test/incident-files";
import { handClock, NOON, recorderForTest } from "@/test/recorder-for-test";
import { stateAt } from "../recording";
import { memoryJournal } from "@/server/store/sqlite-journal";
import { loadIncident } from "./load-incident";

const createdAt = "2026-01-02T00:00:00.000Z";

function record(options = {}) {
  const { clock, pass } = handClock();
  const journal = memoryJournal();
  const open = () => ({ journal, isStillThere: () => true });
  return { ...recorderForTest({ dir: "", clock, open, ...options }), journal, pass };
}

function picture({ history }, at) {
  const state = stateAt(history, at);
  const objects = [...state.watches.keys()].map((watch) =>
    history.objects(watch, state.seq).sort((a, b) => (a.key < b.key ? -1 : 1)),
  );
  return JSON.parse(JSON.stringify({ ...toSnapshot(state), objects }));
}

test("export then import gives the same state and objects at every event, and again once re-exported", async () => {
  await fc.assert(
    fc.asyncProperty(anyHistory, fc.nat(40), fc.nat(60), async (events, skipped, length) => {
      const { recorder, own, pass, close } = record({ limits: { retention: 200_000 } });
      for (const { seq, at, ...body } of events) {
        pass(seq % 3 === 0 ? 0 : 1000);
        recorder.emit(body);
        if (seq % 4 === 0) recorder.flush();
      }
      const original = own();
      const from = Math.min(NOON + skipped * 1000, original.extent.to);
      const imported = await loadIncident(
        await exported(original, { from, to: from + length * 1000 }),
      );
      const again = await loadIncident(await exported(imported));

      const inRange = original.history.read({ ...imported.extent, limit: 999 });
      for (const at of new Set([
        from,
        imported.extent.to,
        ...inRange.map((event) => Date.parse(event.at)),
      ])) {
        expect(picture(imported, at)).toEqual(picture(original, at));
        expect(picture(again, at)).toEqual(picture(original, at));
      }
      const eventsOf = ({ history }) => history.read({ limit: 999 });
      expect(eventsOf(again)).toEqual(eventsOf(imported));
      close();
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("an incident that spans a stretch with no recording is right on both sides of it", async () => {
  const { recorder, journal, own, pass } = record();
  const add = (watch) =>
    recorder.emit({ type: "watch.added", watch, kind: "etcd", target: "/", silenceLimitMs: 1 });
  add("before");
  recorder.flush();
  pass(1000);
  vi.spyOn(journal, "append").mockImplementationOnce(() => {
    throw new Error("disk full");
  });
  add("meanwhile");
  recorder.flush();
  pass(1000);
  await expect.poll(() => recorder.committed().run.recordingStopped).toBeUndefined();

  const imported = await loadIncident(await exported(own()));
  const watches = (ms) => picture(imported, NOON + ms).watches.map(({ id }) => id);
  expect([watches(1500), watches(2000)]).toEqual([["before"], ["before", "meanwhile"]]);
  expect(picture(imported, NOON + 1500).gaps).toMatchObject([{ cause: "unrecorded" }]);
});

test("a long incident replays to the same end", async () => {
  const { recorder, own, pass } = record();
  recorder.emit({ type: "watch.added", watch: "w", kind: "etcd", target: "/", silenceLimitMs: 1 });
  for (let i = 0; i < 11_000; i++) {
    pass(i % 2);
    recorder.emit({
      type: "object.changed",
      watch: "w",
      key: `k${i}`,
      revision: `${i}`,
      change: "added",
      inferred: false,
    });
  }
  const imported = await loadIncident(await exported(own()));
  for (const ms of [2499, 2500, 5500])
    expect(picture(imported, NOON + ms)).toEqual(picture(own(), NOON + ms));
});

test("a range that is far too large is refused from a sample of it, and one that fits is not", async () => {
  const { recorder, own, pass } = record();
  for (let n = 0; n < 1000; n++) recorder.emit({ type: "watch.removed", watch: "w" });
  pass(1000);
  const { history, ...recording } = own();
  const read = vi.fn(history.read);
  const weighing = (share) => ({
    ...recording,
    history: { ...history, read, eventBytes: () => share * INCIDENT_LIMITS.bytes },
  });
  await expect(exported(weighing(1.2))).rejects.toThrow("choose a shorter one");
  expect(read.mock.results.flatMap(({ value }) => value).length).toBeLessThan(1000);
  expect((await readIncident(await exported(weighing(1)))).slice.events).toHaveLength(1000);
});

test("an incident with more marks than states are held of replays at each of them", async () => {
  const { recorder, own, pass } = record({ limits: { retention: 20_000 } });
  for (let n = 0; n < 70; n++) {
    pass(1000);
    recorder.emit({
      type: "watch.added",
      watch: `w${n}`,
      kind: "etcd",
      target: "/",
      silenceLimitMs: 1,
    });
    recorder.flush();
  }
  const original = own();
  const imported = await loadIncident(await exported(original));
  expect(imported.history.marks(0, Infinity).length).toBeGreaterThan(64);
  for (let n = 1; n <= 70; n++) {
    expect(picture(imported, NOON + n * 1000)).toEqual(picture(original, NOON + n * 1000));
  }
});

const edited = (change) => (file) =>
  gzipSync(change(gunzipSync(file).toString().split("\n")).join("\n"));
const withPadding = (file, line, times) => {
  const [head] = gunzipSync(file).toString().split("\n");
  return Buffer.concat([gzipSync(`${head}\n`), ...Array(times).fill(gzipSync(line))]);
};
const bigGap =
  `["gaps",{"from":"${createdAt}","to":"${createdAt}","cause":"stall"}]`.padEnd(2 ** 24) + "\n";

test.each([
  ["is empty", () => Buffer.alloc(0), "not a Watchglass incident file"],
  ["is plain text", () => Buffer.from("hello"), "not a Watchglass incident file"],
  ["is another gzip", () => gzipSync('{"format":"other"}\n'), "not a Watchglass incident file"],
  ["is cut short", (file) => file.subarray(0, -12), "it is truncated"],
  ["lacks its last lines", edited((lines) => lines.slice(0, -2)), "it is truncated"],
  ["lacks a line", edited((lines) => lines.toSpliced(2, 1)), "lines have been added or removed"],
  [
    "has a wrong checksum",
    (file) => Buffer.from(file).fill(0, file.length - 8, file.length - 4),
    "compressed data is corrupt",
  ],
  [
    "has a bad event",
    edited((lines) => lines.with(2, '["events",{"type":"watch.removed"}]')),
    "line 3 is not valid at seq",
  ],
  [
    "has events out of order",
    edited(([a, b, c, d, ...rest]) => [a, b, d, c, ...rest]),
    "out of order",
  ],
  [
    "is of a newer format",
    edited((lines) => lines.with(0, lines[0].replace('"version":2', '"version":3'))),
    "format version 3, and this release reads up to 2",
  ],
  [
    "is too large",
    () => Buffer.alloc(INCIDENT_LIMITS.compressedBytes + 1),
    "may be at most 64 MiB",
  ],
  [
    "unpacks to one endless line",
    (file) => withPadding(file, Buffer.alloc(2 ** 24), 5),
    "larger than 64 MiB after decompression",
  ],
  [
    "has a line of more values than could be held",
    (file) => withPadding(file, "{},".repeat(1_000_000), 3),
    "holds more than 5,000,000 values",
  ],
  [
    "has a bad row in its state",
    edited((lines) => lines.with(1, lines[1].replace('"nodes":[]', '"nodes":[{}]'))),
    "line 2 is not valid at nodes.0.upstream",
  ],
  [
    "unpacks to too much",
    (file) => withPadding(file, bigGap, 500),
    "larger than 256 MiB after decompression",
  ],
])("a file that %s is refused with the cause", async (_how, spoil, words) => {
  const { recorder, own, pass } = record();
  pass(1000);
  for (const watch of "abc") recorder.emit({ type: "watch.removed", watch });
  await expect(loadIncident(spoil(await exported(own())))).rejects.toThrow(words);
});
