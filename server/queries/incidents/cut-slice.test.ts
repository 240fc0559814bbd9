import fc from "fast-check";
import { expect, test } from "vitest";
import { anyEstateHistory, healthyEstate } from "@/test/any-history";
import { second } from "@/test/story";
import { recordingOf, throughFile, timelineIn } from "@/test/timeline-of";
import { finish } from "@/server/util/steps";
import { writeSummary } from "../timeline/scan-health";

async function summaryOf(recording, range) {
  const { suggestions, entries } = await timelineIn(recording, range);
  return { suggestions, entries };
}

function partOf({ from, to }, shares) {
  const [a, b] = shares.map((share) => from + Math.round(((to - from) * share) / 100));
  return { from: Math.min(a, b), to: Math.max(a, b) };
}

test("a file tells of any range as the history does, and so does a file cut from it", async () => {
  const shares = fc.tuple(fc.integer({ min: 1, max: 100 }), fc.nat(100));
  const every = fc.integer({ min: 1, max: 9 });
  let begunBefore = 0;
  await fc.assert(
    fc.asyncProperty(anyEstateHistory, every, shares, shares, async (batches, every, a, b) => {
      const own = recordingOf(batches, every);
      if (every % 2) while (finish(writeSummary(own.history)));
      const outer = partOf({ ...own.extent, from: own.extent.from + 1 }, a);
      const inner = partOf(outer, b);
      const file = await throughFile(own, outer);
      const again = await throughFile(file, inner);

      expect([file.extent, again.extent]).toEqual([outer, inner]);
      const expected = await summaryOf(own, outer);
      expect(await summaryOf(file, outer)).toEqual(expected);
      expect(await summaryOf(again, inner)).toEqual(await summaryOf(own, inner));
      if (expected.suggestions[0]?.from < outer.from) begunBefore += 1;
    }),
    { seed: 3, numRuns: 25 },
  );
  expect(begunBefore).toBeGreaterThan(5);
});

test("a file that starts in a failure has its doubt and the changes before it, but no key that it does not cite", async () => {
  const story = healthyEstate();
  const pay = "gw/upstreams/1";
  story.upstream(pay, ["a:1"], { watch: "gw" }).node(pay, "a:1", "healthy");
  story.at(120).change("/secret", "modified").change("/upstreams/1", "modified");
  story.at(132).node(pay, "a:1", "mostly_healthy").at(152).node(pay, "a:1", "unhealthy");
  story.at(162).node(pay, "a:1", "healthy");
  const own = recordingOf(
    story.events.map((event) => [event]),
    1,
  );
  const file = await throughFile(own, { from: second(155), to: second(163) });

  expect((await summaryOf(file, file.extent)).suggestions).toMatchObject([
    {
      steps: [132, 152, 162].map((at) => ({ at: second(at) })),
      coincidence: "Its start coincides with /upstreams/1 being modified 12 s before.",
    },
  ]);
  expect(JSON.stringify(file.history.read({ limit: 99 }))).not.toContain("/secret");
});
