import { expect, test } from "vitest";
import { packingOutlines } from "./packed-outlines";

test("long outlines are held in a fraction of their size, and are compared as they were", () => {
  const tracker = packingOutlines({ outline: ({ value }) => value, compare: (...all) => all });
  const fields = Array.from({ length: 300 }, (_, index) => `"心${index * 7919}":${index}`);
  const outlines = ["{}", `{${fields.join()}}`, `{${fields.slice(1).join()},"new":1}`];
  const [short, first, like] = outlines.map((value) => tracker.outline({ value }));

  expect(like.length).toBeLessThan(outlines[2].length / 20);
  expect(tracker.compare(first, like, "v")).toEqual([outlines[1], outlines[2], "v"]);
  expect(tracker.compare(short, first, "v")).toEqual([outlines[0], outlines[1], "v"]);
});
