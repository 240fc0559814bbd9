import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { readList } from "./read-list";

const options = { signal: new AbortController().signal, patienceMs: 60_000 };

async function read(chunks, take = () => undefined) {
  const response = Object.assign(Readable.from(chunks), { statusCode: 200, headers: {} });
  const items = [];
  const each = { schema: z.unknown(), take: (one) => (items.push(one), take(one)) };
  const metadata = await readList({ get: async () => response }, "/pods?limit=5", options, each);
  return { metadata, items };
}

test("any list is read as JSON.parse reads it, wherever its chunks end", async () => {
  const awkward = fc.string({ unit: fc.constantFrom(...'{}[]"\\,: 心') });
  const item = fc.dictionary(awkward, fc.oneof(awkward, fc.jsonValue({ maxDepth: 3 })));
  const cases = [fc.array(item), awkward, fc.integer({ min: 1, max: 40 }), fc.nat(2)];
  await fc.assert(
    fc.asyncProperty(...cases, async (items, token, size, indent) => {
      const metadata = { resourceVersion: "7", continue: token };
      const list = { other: { items: [{}], inner: {} }, items, metadata };
      const bytes = Buffer.from(JSON.stringify(list, null, indent));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      expect(await read(chunks)).toEqual({ metadata, items: JSON.parse(JSON.stringify(items)) });
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("an object is handed over before the rest of its page has come", async () => {
  let taken;
  const first = new Promise((resolve) => (taken = resolve));
  async function* chunks() {
    yield Buffer.from('{"metadata":{"resourceVersion":"7"},"items":[{"a":1},{"b"');
    await first;
    yield Buffer.from(":2}]}");
  }
  expect((await read(chunks(), taken)).items).toEqual([{ a: 1 }, { b: 2 }]);
});

test.each([
  ["cut short", '{"metadata":{"resourceVersion":"7"},"items":[{"a":1}'],
  ["with a broken object", '{"metadata":{"resourceVersion":"7"},"items":[{"a":hunter2}]}'],
  ["with an item that is no object", '{"metadata":{"resourceVersion":"7"},"items":["hunter2"]}'],
  ["with no version", '{"metadata":{},"items":[]}'],
])("a list %s is an error that quotes nothing", async (_how, text) => {
  const response = Object.assign(Readable.from([Buffer.from(text)]), {
    statusCode: 200,
    headers: {},
  });
  const each = { schema: z.object({}), take() {} };
  await expect(
    readList({ get: async () => response }, "/pods?limit=5", options, each),
  ).rejects.toThrow(/^the answer to \/pods is not what a Kubernetes API server sends$/);
});

test("an object that never ends is refused at 64 MiB", async () => {
  const filler = Buffer.alloc(2 ** 20, " ");
  function* chunks() {
    yield Buffer.from('{"items":[{');
    for (let count = 0; count < 100; count++) yield filler;
  }
  await expect(read(chunks())).rejects.toThrow("an object in /pods is larger than 64 MiB");
});
