import { expect, test } from "vitest";
import { at, watchHistory } from "@/test/soak-history";
import { checkChanges } from "./check-changes";

const write = (text) => {
  const [revision, change, key] = text.split(" ");
  return { revision, change, key };
};
const streamed = (text) => ({ type: "object.changed", ...write(text), inferred: false });
const inferred = (text) => ({ ...streamed(text), inferred: true });

// The first list finds a. The watch misses 6 to 11, and 4 is a transaction.
const writes = [
  ...["2 added a", "4 added b", "4 added c", "5 modified a"],
  ...["6 modified a", "7 deleted b", "8 deleted c", "9 added c", "10 added d", "11 deleted d"],
  ...["13 added e", "14 modified e"],
].map(write);
const stored = ["6 - a", "9 - c", "14 - e"].map(write);
const sound = {
  list: { type: "watch.listed", revision: "3", objects: 1 },
  b: streamed("4 added b"),
  c: streamed("4 added c"),
  a: streamed("5 modified a"),
  aEdited: inferred("6 modified a"),
  cGone: inferred("9 deleted c"),
  cBack: inferred("9 added c"),
  bGone: inferred("12 deleted b"),
  resync: {
    ...{ type: "watch.resynced", at: at(20), cause: "compacted", detail: "compacted" },
    ...{ from: "5", to: "12", added: 1, modified: 1, deleted: 2 },
  },
  e: streamed("13 added e"),
  last: streamed("14 modified e"),
};
const resync = (fields) => ({ resync: { ...sound.resync, ...fields } });

/** Judges the sound history, with each named event replaced by another, by several or by none. */
function check(replaced = {}, fields = {}) {
  const events = Object.values({ ...sound, ...replaced }).flat();
  const losses = [{ at: 10_000, revision: "11" }];
  return checkChanges(watchHistory({ writes, events, losses, stored, served: stored, ...fields }));
}

test("a history whose only gap is a forced and correct resync passes", () => {
  expect(check()).toEqual([]);
  expect(check(resync({ cause: "expired" }), { kind: "kubernetes" })).toEqual([]);
});

test.each([
  ["a dropped change", { b: [] }, '"b added at 4" is missing'],
  ["a change dropped just before a resync's range", { a: [] }, '"a modified at 5" is missing'],
  ["a change dropped just after it", { e: [] }, '"e added at 13" is missing'],
  ["a dropped last change", { last: [] }, '"e modified at 14" is missing'],
  ["a duplicate", { a: [sound.a, sound.a] }, '"a modified at 5" is recorded twice'],
  ["a reordered transaction", { b: sound.c, c: sound.b }, '"b added at 4" is out of order'],
  ["a change of the wrong kind", { a: streamed("5 added a") }, "was never written"],
  ["a change that the first list held", { b: [streamed("2 added a"), sound.b] }, "out of order"],
  ["a change before the first list", { list: [sound.b, sound.list] }, "before the first list"],
  ["no first list", { list: [] }, "there is no first list"],
  ["a first list of the wrong size", { list: { ...sound.list, objects: 2 } }, "2 objects, not 1"],
  ["a relist passed off as a first list", { e: [sound.list, sound.e] }, "not recorded as a resync"],
  ["an unmarked inferred change", { aEdited: streamed("6 modified a") }, "infers nothing for a"],
  ["a streamed change marked inferred", { last: inferred("14 modified e") }, "no resync follows"],
  ["a streamed change inside a resync", { cBack: [sound.cBack, sound.e] }, "middle of a resync"],
  ["a gap with no resync recorded", { resync: [] }, '"a modified at 6" is missing, with 5 more'],
  ["counts that do not add up", resync({ deleted: 1 }), "counts 1 deleted, not 2"],
  ["a range that starts too late", resync({ from: "6" }), '"a modified at 6" is missing'],
  ["a range that starts too early", resync({ from: "4" }), "already recorded"],
  ["a range that ends too early", resync({ to: "8" }), "outside its range"],
  ["a range that runs backwards", resync({ to: "4" }), "runs backwards"],
  ["a resync that repairs drift", resync({ cause: "drift" }), "gives the cause as drift"],
  [
    "a resync that leaves a deleted object",
    { bGone: [], ...resync({ deleted: 1 }) },
    "infers nothing for b, and not deleted",
  ],
  [
    "a resync that takes a re-creation for an edit",
    {
      cGone: [],
      cBack: inferred("9 modified c"),
      ...resync({ added: 0, modified: 2, deleted: 1 }),
    },
    "infers modified at 9 for c, and not deleted, added at 9",
  ],
  [
    "a resync that invents an object",
    { bGone: [sound.bGone, inferred("10 added d")], ...resync({ added: 2 }) },
    "infers added at 10 for d, and not nothing",
  ],
])("%s is a violation", (_, replaced, violation) => {
  expect(check(replaced)).toContainEqual(expect.stringContaining(violation));
});

test.each([
  ["no compaction", []],
  ["a compaction that stopped at the cursor", [{ at: 10_000, revision: "5" }]],
  ["a compaction that came later", [{ at: 21_000, revision: "11" }]],
])("a resync after %s is a violation", (_, losses) => {
  expect(check({}, { losses })).toEqual([expect.stringContaining("was not needed")]);
});

test("final objects that are missing, stale or left over are violations", () => {
  expect(check({}, { served: ["5 - a", "4 - b", "14 - e"].map(write) })).toEqual([
    "Watchglass ends with a at 5, the store at 6",
    "Watchglass ends with b at 4, the store at no revision",
    "Watchglass ends with c at no revision, the store at 9",
  ]);
});

test("a write that the log does not know of is a violation", () => {
  const more = [...stored, write("15 - f")];
  expect(check({}, { stored: more, served: more })).toEqual([
    "the writer's log ends with f at no revision, the store at 15",
  ]);
});
