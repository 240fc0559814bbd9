import { setImmediate as tick } from "node:timers/promises";
import { expect, test } from "vitest";
import { Random } from "./random";
import { Writer } from "./writer";

function writerOf(seed) {
  let revision = 0;
  const commit = () => tick(String(++revision));
  const store = { keys: ["a", "b", "c", "d"], transactionSize: 3, commit };
  return { store, writer: new Writer(store, new Random(seed)) };
}

async function logOf(seed, ...bursts) {
  const { writer } = writerOf(seed);
  await Promise.all(bursts.map((commits) => writer.write(commits)));
  return writer.log;
}

test("a seed fixes the writes, however they are split into bursts", async () => {
  expect(await logOf("1", 20, 30)).toEqual(await logOf("1", 50));
  expect(await logOf("2", 50)).not.toEqual(await logOf("1", 50));
});

test("the writes include edits, re-creations and transactions", async () => {
  const log = await logOf("1", 100);
  const changes = log.filter(({ key }) => key === "a").map(({ change }) => change[0]);
  expect(changes.join("")).toMatch(/^(am*d)+(am*)?$/);
  expect(changes).toContain("m");
  expect(new Set(log.map(({ revision }) => revision)).size).toBeLessThan(log.length);
});

test("held work starts after the write in flight, and the next write waits for it", async () => {
  const { writer } = writerOf("1");
  void writer.write(5);
  const held = writer.hold(async () => {
    const before = writer.log.length;
    for (let turn = 0; turn < 20; turn++) await tick();
    return [before, writer.log.length];
  });
  await writer.write(5);
  const { length } = await logOf("1", 5);
  expect(await held).toEqual([length, length]);
});

test("a write that fails is not logged, and the failure is passed on", async () => {
  const { store, writer } = writerOf("1");
  store.commit = () => Promise.reject(new Error("timed out"));
  await expect(writer.write(1)).rejects.toThrow("timed out");
  expect(writer.log).toEqual([]);
});
