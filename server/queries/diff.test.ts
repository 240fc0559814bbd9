import fc from "fast-check";
import { expect, test } from "vitest";
import { diff, diffInSlices } from "./diff";

const revision = fc.bigInt({ min: 2n ** 60n, max: 2n ** 60n + 9n }).map(String);
const store = fc.uniqueArray(
  fc.record({
    key: fc.constantFrom(..."abcdef"),
    revision,
    identity: fc.constantFrom("first", "second"),
    fingerprint: fc.constantFrom("x", "y"),
  }),
  { selector: ({ key }) => key },
);
const withSummary = (entries) => entries.map((entry) => ({ ...entry, summary: { ...entry } }));
const summaries = (entries) => new Map(entries.map(({ key, summary }) => [key, summary]));
const byKey = (entries) => new Map(entries.map((entry) => [entry.key, entry]));
const options = { revision: String(2n ** 61n), compareIdentity: true };

test("a resync's diff, applied to the old state, gives the new one, in order and with nothing idle", () => {
  fc.assert(
    fc.property(store.map(withSummary), store.map(withSummary), (old, listed) => {
      const state = summaries(old);
      let last = 0n;
      for (const { key, revision, change, before, after } of diff(byKey(old), listed, options)) {
        expect(state.has(key)).toBe(change !== "added");
        expect(before).toEqual(state.get(key));
        expect(after).not.toEqual(before);
        if (change === "modified") expect(after.identity).toBe(before.identity);
        expect(BigInt(revision)).toBeGreaterThanOrEqual(last);
        last = BigInt(revision);
        if (change === "deleted") state.delete(key);
        else state.set(key, after);
      }
      expect(state).toEqual(summaries(listed));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a diff in slices finds the same changes", async () => {
  const { signal } = new AbortController();
  await fc.assert(
    fc.asyncProperty(store, store, fc.boolean(), async (old, listed, compareIdentity) => {
      const how = { ...options, compareIdentity };
      const changes = await diffInSlices(byKey(old), byKey(listed), how, signal);
      expect(changes).toEqual(diff(byKey(old), listed, how));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a long diff lets other work run, and stops when it is aborted", async () => {
  const many = Array.from({ length: 10_000 }, (_, i) => ({
    key: `${i}`,
    revision: "1",
    identity: "1",
  }));
  const stopper = new AbortController();
  setImmediate(() => stopper.abort(new Error("enough")));
  await expect(diffInSlices(byKey(many), byKey(many), options, stopper.signal)).rejects.toThrow(
    "enough",
  );
});

test("a saved entry, which has no fingerprint, is compared by its summary", () => {
  const saved = { key: "a", revision: "3", identity: "3", summary: { weight: 1 } };
  const listedWith = (weight) =>
    diff(byKey([saved]), [{ ...saved, fingerprint: "x", summary: { weight } }], options);
  expect(listedWith(1)).toEqual([]);
  expect(listedWith(9)).toMatchObject([{ change: "modified", after: { weight: 9 } }]);
});

test("where identities cannot be compared, another identity is only a modification", () => {
  const old = byKey([{ key: "a", revision: "9", identity: "9" }]);
  const listed = [{ key: "a", revision: "3", identity: "3" }];
  expect(diff(old, listed, { revision: "3", compareIdentity: false })).toMatchObject([
    { key: "a", change: "modified", revision: "3" },
  ]);
});
