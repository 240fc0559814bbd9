import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { startEtcd } from "@/lab/etcd";
import { startGrpcProxy } from "@/lab/grpc-proxy";
import { briefPauses, runWatch } from "@/test/run-watch";
import { EtcdConnection } from "./etcd-connection";
import { EtcdSource } from "./etcd-source";
import { keysUnder } from "./missed-writes";

let etcd, proxy;
let prefixes = 0;

beforeAll(async () => {
  etcd = await startEtcd();
  proxy = await startGrpcProxy(etcd.port);
});

afterAll(async () => {
  await proxy?.stop();
  await etcd?.stop();
});

/** A prefix that another client has asked the proxy for, from a revision that is compacted. */
async function poisonedPrefix() {
  const prefix = `/p${++prefixes}/`;
  for (const key of ["a", "b"]) await etcd.put(prefix + key, "1");
  await etcd.compact();
  const other = await proxy.client.watchClient.watch();
  onTestFinished(() => other.cancel());
  await new Promise((resolve) => {
    other.on("error", () => undefined).on("data", ({ canceled }) => canceled && resolve());
    other.write({ create_request: { ...keysUnder(prefix), start_revision: 1 } });
  });
  return prefix;
}

/** Makes the first `streams` of the watch join the proxy's dead one, as any other client's would. */
function joinDeadWatch(prefix, streams) {
  const { watch, another } = EtcdConnection.prototype;
  const witnesses = new Set();
  const spies = [
    vi.spyOn(EtcdConnection.prototype, "another").mockImplementation(async function (signal) {
      const connection = await another.call(this, signal);
      witnesses.add(connection);
      return connection;
    }),
    vi.spyOn(EtcdConnection.prototype, "watch").mockImplementation(function (request) {
      const joins = !witnesses.has(this) && streams-- > 0;
      return watch.call(this, joins ? { ...request, ...keysUnder(prefix) } : request);
    }),
  ];
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  return witnesses;
}

async function watchThroughProxy(prefix, timing = {}) {
  const watch = runWatch(new EtcdSource({ endpoints: [proxy.url], prefix, timing }), briefPauses);
  await watch.until("live");
  return watch;
}

const brisk = { checkEveryMs: 100, graceMs: 300 };
const WAYS = [
  ["small", brisk],
  ["large", { ...brisk, mostBytesRead: 0 }],
];

test("another client's compacted watch through a grpc-proxy does not silence ours", async () => {
  const prefix = await poisonedPrefix();
  const watch = await watchThroughProxy(prefix);
  await etcd.put(`${prefix}a`, "2");
  await expect.poll(watch.changes).toEqual([`modified ${prefix}a`]);
  expect(watch.errors()).toEqual([]);
});

test("a stream that misses a write leaves live within 15 s, and the next one brings it", async () => {
  const prefix = await poisonedPrefix();
  joinDeadWatch(prefix, 1);
  const watch = await watchThroughProxy(prefix);
  await etcd.put(`${prefix}a`, "2");
  const writtenAt = Date.now();

  await expect.poll(watch.changes).toEqual([`modified ${prefix}a`]);
  expect(watch.liveAfter(writtenAt)).toBeLessThan(15_000);
  expect(watch.errors()).toEqual([
    expect.stringMatching(/a write after revision \d+ that the watch/),
  ]);
});

test.each(WAYS)(
  "in a %s prefix, a deletion that no stream brings is drift, and the watch is not live until then",
  async (size, timing) => {
    const prefix = await poisonedPrefix();
    const witnesses = joinDeadWatch(prefix, Infinity);
    const watch = await watchThroughProxy(prefix, timing);
    await etcd.delete(`${prefix}b`);

    await expect.poll(watch.changes).toEqual([`deleted ${prefix}b?`]);
    await watch.until("live");
    expect(watch.resyncs()).toMatchObject([{ cause: "drift" }]);
    expect(watch.statuses().map(({ to }) => to === "live")).toEqual([true, false, false, true]);
    expect(witnesses.size > 0).toBe(size === "large");
  },
);

test.each(WAYS)(
  "a healthy watch on a %s prefix stays live among other writes, its own and compactions",
  async (size, timing) => {
    const prefix = `/healthy-${size}/`;
    const reads = vi.spyOn(EtcdConnection.prototype, "range");
    const seconds = vi.spyOn(EtcdConnection.prototype, "another");
    onTestFinished(() => [reads, seconds].forEach((spy) => spy.mockRestore()));
    const looks = () =>
      seconds.mock.calls.length +
      reads.mock.calls.filter(([asked]) => asked.min_mod_revision).length;
    await etcd.put(`${prefix}a`, "1");
    const watch = await watchThroughProxy(prefix, { ...timing, graceMs: 30_000 });

    for (const write of [
      () => etcd.put(`${prefix}b`, "1").then(() => etcd.put(`${prefix}b`, "2")),
      () => etcd.delete(`${prefix}a`),
      () => etcd.put("/elsewhere", "1").then(() => etcd.compact()),
    ]) {
      await write();
      const before = looks();
      await expect.poll(() => etcd.put("/elsewhere", "1").then(looks)).toBeGreaterThan(before);
    }
    const seen = watch.reporter.sightings.length;
    await expect.poll(() => watch.reporter.sightings.length).toBeGreaterThan(seen + 1);
    expect(watch.statuses().map(({ to, error }) => error ?? to)).toEqual(["live"]);
    expect(watch.keys()).toEqual([`${prefix}b`]);
  },
);
