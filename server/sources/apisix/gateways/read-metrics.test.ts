import { expect, test } from "vitest";
import { recordedReply } from "@/test/apisix-recordings";
import { readMetrics } from "./read-metrics";

const recorded = recordedReply("3.18.0/stale-replies", "in sync", "/apisix/prometheus/metrics");

test.each([1, 7, 10_000])("recorded metrics read the same in chunks of %i", async (size) => {
  const chunks = recorded.join("\n").match(new RegExp(`[^]{1,${size}}`, "g"));
  const { indexes, ...rest } = await readMetrics(chunks);
  expect(rest).toEqual({ reachesEtcd: true, version: "3.18.0" });
  expect(Object.fromEntries(indexes)).toEqual({
    ...{ routes: 223n, services: 224n, upstreams: 218n, stream_routes: 0n },
    ...{ consumers: 103n, global_rules: 107n, protos: 0n, ssls: 106n },
  });
});

test.each([
  ['edge_etcd_modify_indexes{key="routes"} 12', 12n],
  ['apisix_etcd_modify_indexes{zone="a",key="routes"} 1.5e+07 1798519590\r', 15_000_000n],
  ['# HELP apisix_etcd_modify_indexes{key="routes"} 12', undefined],
  ['apisix_etcd_modify_indexes{key="routes"} 1.5', undefined],
  ['apisix_http_status{route="etcd_modify_indexes{key="routes"} 12', undefined],
])("%j gives %s for routes", async (line, index) => {
  expect((await readMetrics([`${line}\n`])).indexes.get("routes")).toBe(index);
});

test("a line without an end is dropped, and what follows it is read", async () => {
  const line = (index) => `apisix_etcd_modify_indexes{key="routes"} ${index}\n`;
  const endless = Array(200).fill("x".repeat(65_536));
  const { indexes } = await readMetrics([line(1), ...endless, line(2).replace("routes", "ssls")]);
  expect(Object.fromEntries(indexes)).toEqual({ routes: 1n });
  expect((await readMetrics([...endless, "\n", line(3)])).indexes.get("routes")).toBe(3n);
});
