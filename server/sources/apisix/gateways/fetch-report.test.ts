import { expect, test } from "vitest";
import { startControlApi } from "@/test/control-api";
import { stopAfterTest } from "@/test/stop-after-test";
import { fetchMetrics, fetchReport } from "./fetch-report";

const { signal } = new AbortController();

test("the report is asked for as JSON, under the gateway's path, on a connection of its own", async () => {
  const api = await stopAfterTest(startControlApi([{ name: "a" }]));
  expect(await fetchReport(`${api.url}/control`, signal)).toEqual([{ name: "a" }]);
  expect(api.requests).toMatchObject([
    {
      url: "/control/v1/healthcheck",
      headers: { accept: "application/json", connection: "close" },
    },
  ]);
});

test.each([
  [
    "answered HTTP 302",
    (response) => response.writeHead(302, { location: "/v1/healthcheck" }).end(),
  ],
  ["larger than 16 MiB", (response) => response.end(Buffer.alloc(17 * 2 ** 20))],
  ["no full answer within 3 s", (response) => response.write("[")],
  ["aborted", (response) => response.write("[", () => response.destroy())],
])("a bad answer is refused with: %s", async (error, reply) => {
  const api = await stopAfterTest(startControlApi(reply));
  await expect(fetchReport(api.url, signal)).rejects.toThrow(error);
  expect(api.requests).toHaveLength(1);
});

test("metrics that are far larger than a report may be are read to their end", async () => {
  const filler = `apisix_http_latency_bucket{route="${"r".repeat(200)}"} 1\n`.repeat(100_000);
  const reply = (response) => response.end(`${filler}apisix_etcd_reachable 0\n`);
  const api = await stopAfterTest(startControlApi(reply));
  expect(await fetchMetrics(api.url, 25_000, signal)).toMatchObject({ reachesEtcd: false });
});

test("a scrape that hangs counts for nothing, whatever it has sent", async () => {
  const reply = (response) => response.write('apisix_etcd_modify_indexes{key="routes"} 1\n');
  const api = await stopAfterTest(startControlApi(reply));
  await expect(fetchMetrics(api.url, 200, signal)).rejects.toThrow("no full answer within 200 ms");
});
