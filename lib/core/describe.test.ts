import { expect, test } from "vitest";
import { describeEvent, withFormerUpstreams } from "./describe";

const upstream = "gw/upstreams/1";
const stale = { type: "node.stale", upstream, address: "10.0.0.1:80" };
const removed = { type: "upstream.removed", upstream };

test.each([
  ["its removal", [{ ...removed, name: "payments" }], []],
  ["its config", [{ type: "upstream.configured", upstream, name: "payments" }], []],
  ["an earlier state", [removed], [{ id: upstream, name: "payments" }]],
])("a deleted upstream and its nodes keep the name that %s gives", (_, events, earlier) => {
  const names = withFormerUpstreams(new Map(), events, earlier);
  expect([removed, stale].map((event) => describeEvent(event, names).subject)).toEqual([
    "payments",
    "payments 10.0.0.1:80",
  ]);
});
