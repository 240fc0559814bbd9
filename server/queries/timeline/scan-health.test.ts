import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { reduce } from "@/lib/core/reduce";
import { emptyState } from "@/lib/core/state";
import { finish } from "@/server/util/steps";
import { anyHistory } from "@/test/any-history";
import { Story } from "@/test/story";
import { timelineOf } from "@/test/timeline-of";
import { writeSummary } from "./scan-health";

/** A timeline over events with a checkpoint after every so many. */
function checkpointed(events, every, until) {
  const checkpoints = events.flatMap((_, n) =>
    n > 0 && n % every === 0 ? [reduce(emptyState, events.slice(0, n + 1))] : [],
  );
  const made = timelineOf({ events }, until, { checkpoints });
  function writeSummaries() {
    let written = 0;
    while (finish(writeSummary(made.history))) written++;
    expect(written).toBe(checkpoints.length);
  }
  return { ...made, writeSummaries };
}

test("summaries give the same timeline as the events that they stand for", async () => {
  const started = new Story().events;
  await fc.assert(
    fc.asyncProperty(anyHistory, fc.nat(30), async (later, from) => {
      const events = [...started, ...later.map((event) => ({ ...event, seq: event.seq + 1 }))];
      const { get, writeSummaries } = checkpointed(events, 5, 6000);
      const views = [
        { expand: "u1,u2", buckets: 20 },
        { from, to: from + 400, q: "u" },
      ];
      const folded = await Promise.all(views.map(get));
      writeSummaries();
      expect(await Promise.all(views.map(get))).toEqual(folded);
    }),
    { seed: 8, numRuns: 12 },
  );
});

test("a range that is pruned while it is read is refused, and not drawn from half of it", async () => {
  const story = new Story().upstream("u", ["a"]);
  for (let n = 0; n < 9; n++) story.at(1 + n).node("u", "a", n % 2 ? "unhealthy" : "healthy");
  const { get, history, writeSummaries } = checkpointed(story.events, 3, 20);
  writeSummaries();
  const { summary } = history;
  vi.spyOn(history, "summary").mockImplementationOnce((stretch) => {
    const first = summary(stretch);
    finish(history.dropBefore(history.markPast(1), { isFull: false }));
    return first;
  });
  expect(await get()).toMatchObject({ status: 503, detail: expect.stringMatching(/pruned/) });
});

test("a long range reads neither the events nor the changes that summaries hold", async () => {
  const story = new Story().upstream("u", ["a"]).liveWatch("gw");
  for (let n = 0; n < 500; n++) {
    story.at(1 + n * 70).node("u", "a", n % 2 ? "unhealthy" : "healthy");
    story.change(`/k${n}`, "added");
  }
  const { get, history, writeSummaries } = checkpointed(story.events, 100, 36_000);
  const folded = await get();
  writeSummaries();
  const [read, counted] = [vi.spyOn(history, "read"), vi.spyOn(history, "countChanges")];

  expect(await get()).toEqual(folded);
  expect(read.mock.results.flatMap(({ value }) => value).length).toBeLessThan(20);
  expect(counted.mock.calls.filter(([within]) => "through" in within).length).toBeLessThan(3);
});
