import { expect, test } from "vitest";
import { fault, watchHistory } from "@/test/soak-history";
import { judge } from "./judge";

test("each checker's findings go to its own promise, under the name of the watch or browser", () => {
  const verdicts = judge({
    watches: [watchHistory({ id: "gw", faults: [fault("cut", 1, 2)] })],
    browsers: [{ name: "tab", comparisons: [{ after: "cut", server: { seq: 1 } }] }],
    otherEvents: [],
    threadDeaths: [],
    heap: [],
  });
  expect(verdicts.map(({ claim, violations }) => `${claim} | ${violations[0]}`)).toEqual([
    expect.stringMatching(/^1\..* \| gw: there is no first list/),
    expect.stringMatching(/^2\..* \| gw: said live for more than/),
    expect.stringMatching(/^3\..* \| gw: showed no error/),
    expect.stringMatching(/^4\..* \| tab: .* no state/),
    expect.stringMatching(/ \| no probing thread was killed/),
    expect.stringMatching(/ \| the heap was not measured/),
    expect.stringMatching(/ \| etcd had no silence/),
  ]);
});
