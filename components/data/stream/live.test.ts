import fc from "fast-check";
import { expect, test } from "vitest";
import { holdOrder } from "@/components/ui/steady-rows";
import { digest } from "@/lib/core/events";
import { Story } from "@/test/story";
import {
  extendFeed,
  foldIntoPages,
  holdPage,
  type FeedFilter,
  type HeldPage,
} from "./fetched-lists";

test("pages that were read at different moments end equal to the store once folded", () => {
  const keys = fc.constantFrom(..."abcdefgh".split("").flatMap((key) => [`${key}X`, `${key}y`]));
  const step = fc.oneof(
    fc.record({ key: keys, remove: fc.boolean() }),
    fc.constant("read" as const),
  );

  fc.assert(
    fc.property(
      fc.array(step, { maxLength: 60, size: "max" }),
      fc.constantFrom("", "x"),
      (steps, search) => {
        const story = new Story();
        const store = new Map<string, string>();
        const matching = () =>
          [...store.keys()].filter((key) => key.toLowerCase().includes(search)).sort();
        let pages: HeldPage[] = [];
        const hasMore = () => pages.length === 0 || pages.at(-1)?.cursor !== undefined;

        function readPage() {
          const rest = matching().filter((key) => key > (pages.at(-1)?.cursor ?? ""));
          const objects = rest.slice(0, 2).map((key) => ({ key, revision: store.get(key) ?? "" }));
          const cursor = rest.length > 2 ? rest[1] : undefined;
          pages.push(
            holdPage({ objects, cursor, total: matching().length, seq: story.events.length }),
          );
        }

        for (const each of steps) {
          if (each === "read") {
            if (hasMore()) readPage();
          } else if (!each.remove) {
            story.change(each.key, store.has(each.key) ? "modified" : "added");
            store.set(each.key, String(story.events.length));
          } else if (store.delete(each.key)) {
            story.change(each.key, "deleted");
          }
        }
        while (hasMore()) readPage();

        const changes = story
          .change("aX", "added", "other")
          .events.filter((event) => event.type === "object.changed");
        pages = foldIntoPages(pages, { watch: "gw", search }, changes);
        pages = foldIntoPages(pages, { watch: "gw", search }, changes);
        expect(pages.flatMap((page) => page.objects)).toEqual(
          matching().map((key) => ({ key, revision: store.get(key) })),
        );
        expect(pages[0]?.total).toBe(matching().length);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("a feed takes each matching event once, newest first, up to its limit", () => {
  const { events } = new Story()
    .change("a", "added")
    .change("b", "added")
    .change("a", "modified", "other")
    .change("a", "modified")
    .change("a", "deleted");
  const filter: FeedFilter = { types: ["object.changed"], watch: "gw", key: "a", limit: 2 };
  const feed = extendFeed(extendFeed([], filter, events.slice(0, 5)), filter, events);
  expect(feed.map((event) => event.seq)).toEqual([6, 5]);
});

test("a change that comes both as a digest and in full enters each feed once", () => {
  const { events } = new Story().change("a", "added");
  const typesIn = (watch?: string) => {
    const filter: FeedFilter = { types: ["object.changed"], watch, limit: 9 };
    return extendFeed([], filter, [...digest(events), ...events]).map((event) => event.type);
  };
  expect(typesIn()).toEqual(["objects.digest"]);
  expect(typesIn("gw")).toEqual(["object.changed"]);
});

test("held rows keep their places and take their new content", () => {
  const row = (id: string, value = 0) => ({ id, value });
  expect(holdOrder([row("a"), row("b")], [row("c"), row("b", 1)])).toEqual({
    kept: [
      { row: row("a"), gone: true },
      { row: row("b", 1), gone: false },
    ],
    arrived: [row("c")],
  });
});
