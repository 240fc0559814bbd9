import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { healthOf } from "@/lib/core/health";
import { entry, reported } from "@/test/control-api";
import forgotten from "@/test/data/forgotten-node-upstream.json";
import { alive, down, one, startGateways } from "@/test/start-gateways";

vi.mock("./gateways/fetch-report", { spy: true });
beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const service = { service_name: "pay", discovery_type: "dns", checks: forgotten.checks };
const serving = one(reported(alive));

function start() {
  const lab = startGateways(service);
  const outages = () =>
    healthOf(lab.reporter.state()).problems.filter(({ kind }) => kind === "upstream_down");
  return { ...lab, outages };
}

test("discovery that comes to yield nothing is an outage, until a gateway reports a node", async () => {
  const { hear, outages } = start();
  await hear(2, serving);
  await hear(4, one());
  expect(outages()).toMatchObject([
    { detail: expect.stringContaining("discovery yields no nodes") },
  ]);
  await hear(2, down);
  await hear(2, one());
  expect(outages()).toHaveLength(1);
  await hear(2, serving);
  expect(outages()).toEqual([]);
});

const other = (...nodes) => entry("upstreams/2", ...nodes);

test.each([
  ["has had no request yet", []],
  ["has restarted", [serving, down]],
  ["has restarted between two polls", [[...serving, other(reported(alive))]]],
])("a gateway that %s does not make discovery empty", async (_, before) => {
  const { hear, outages } = start();
  for (const answer of before) await hear(2, answer);
  await hear(10, [...one(), other()]);
  expect(outages()).toEqual([]);
});

test("nor does a checker that an edit has ended, or one that is swapped for another", async () => {
  const { hear, put, outages } = start();
  await hear(2, serving);
  await hear(2, one());
  expect(outages()).toEqual([]);
  await hear(2, serving);
  put("upstreams/1", { ...service, retries: 1 });
  await hear(1, serving);
  await hear(10, one());
  expect(outages()).toEqual([]);
});
