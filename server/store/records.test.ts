import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { GuardedJournal } from "../recorder/guarded-journal";
import { SteadyClock } from "../util/clock";
import { scratchDir } from "../util/folders";
import { localRecords } from "./local-records";
import { openJournal } from "./open-journal";

/** What the contract needs of a store: to open it, again after a restart, and to make it fail. */
function dataFolder() {
  const { path: dir, remove } = scratchDir("records");
  const logged = [];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line).msg) });
  let journal;
  onTestFinished(() => {
    journal.close();
    return remove();
  });
  return {
    dir,
    logged,
    open() {
      journal?.close();
      const limits = { retention: 60_000, maxSize: Infinity };
      journal = new GuardedJournal((how) => openJournal(dir, how), limits, new SteadyClock());
      journal.start();
      return localRecords(dir, journal, log);
    },
    breakDown() {
      rmSync(dir, { recursive: true });
      writeFileSync(dir, "no longer a folder");
      journal.tend();
    },
  };
}

const AT = "2026-01-01T00:00:00.000Z";
const note = (id, text) => ({ id, from: AT, text, author: "on call", writtenAt: AT });
const numbers = (records, name = "silences") => records.list(name, z.number());

describe.each([["a data folder", dataFolder]])("records in %s", (_, makeStore) => {
  test("start empty", async () => {
    const records = makeStore().open();
    expect((await numbers(records)).items).toEqual([]);
    expect(await records.notes.get("a")).toBeUndefined();
    expect(await records.incidents.ids()).toEqual([]);
    await expect(records.incidents.get("a")).rejects.toThrow();
  });

  test("are as they were left after a restart, with what was removed gone", async () => {
    const store = makeStore();
    let records = store.open();
    await (await numbers(records)).change(() => [1, 2]);
    await (await numbers(records, "alerts")).change(() => [3]);
    for (const kept of [records.notes, records.incidents]) await kept.remove("never there");
    for (const [id, text] of Object.entries({ a: "first", b: "other" }).concat([["a", "second"]])) {
      await records.notes.put(note(id, text));
      await records.incidents.put(id, Buffer.from(`\0${text}`));
    }
    for (const kept of [records.notes, records.incidents]) await kept.remove("b");

    records = store.open();
    expect((await numbers(records)).items).toEqual([1, 2]);
    expect((await numbers(records, "alerts")).items).toEqual([3]);
    expect(await records.notes.get("a")).toEqual(note("a", "second"));
    expect(await records.notes.get("b")).toBeUndefined();
    expect(await records.incidents.ids()).toEqual(["a"]);
    expect(await records.incidents.get("a")).toEqual(Buffer.from("\0second"));
  });

  test("lose none of the changes that are made at once, and show none before it is kept", async () => {
    const list = await numbers(makeStore().open());
    const changes = [1, 2, 3, 4, 5].map((n) => list.change((items) => [...items, n]));
    expect(list.items).toEqual([]);
    await Promise.all(changes);
    expect(list.items.toSorted()).toEqual([1, 2, 3, 4, 5]);
  });

  test("pass on what an edit throws, and go on unchanged", async () => {
    const list = await numbers(makeStore().open());
    const error = new Error("too many");
    const refuse = () => {
      throw error;
    };
    await expect(list.change(refuse)).rejects.toBe(error);
    await list.change((items) => [...items, 1]);
    expect(list.items).toEqual([1]);
  });

  test("refuse every write that cannot be kept, and still give their lists", async () => {
    const store = makeStore();
    const records = store.open();
    const list = await numbers(records);
    await list.change(() => [1]);
    store.breakDown();
    for (const write of [
      () => list.change(() => [2]),
      () => records.notes.put(note("a", "lost")),
      () => records.notes.remove("a"),
      () => records.incidents.put("a", Buffer.from("lost")),
      () => records.incidents.remove("a"),
    ]) {
      await expect(write()).rejects.toMatchObject({ reason: "unavailable" });
    }
    expect(list.items).toEqual([1]);
  });
});

test.each(["{", '{"version":2,"items":[1]}', '{"version":1,"items":["one"]}'])(
  "the list file %s counts as empty, is never written over, and is read again once mended",
  async (text) => {
    const store = dataFolder();
    const file = join(store.dir, "silences.json");
    writeFileSync(file, text);
    const list = await numbers(store.open());
    expect([list.items, store.logged]).toEqual([[], [expect.stringContaining(file)]]);
    await expect(list.change(() => [2])).rejects.toThrow("damaged, or from a newer release");
    expect(readFileSync(file, "utf8")).toBe(text);

    writeFileSync(file, '{"version":1,"items":[1]}');
    await list.change((items) => [...items, 2]);
    expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({ version: 1, items: [1, 2] });
  },
);
