import { expect, test } from "vitest";
import { planUpstream } from "./plan-upstream";
import { recallUpstream } from "./recall-upstream";

test("an upstream that is recalled while its etcd is down keeps the labels that route its alerts", () => {
  const policy = { probe: true, methods: ["GET"], hasGateways: false, labelsFrom: ["team"] };
  const upstream = { labels: { team: "pay" }, nodes: { "a:80": 1 }, checks: { active: {} } };
  const { id, spec } = planUpstream({ id: "gw/1", watch: "gw", routes: [], upstream }, policy);
  const nodes = new Map([["a:80", { address: "a:80", weight: 1 }]]);
  const recalled = recallUpstream({ upstream: { id, ...spec }, nodes });
  expect(planUpstream(recalled, policy).spec.labels).toEqual({ team: "pay" });
});
