import { spawnSync } from "node:child_process";
import { Registry } from "prom-client";
import { expect, test } from "vitest";
import { startApiServer } from "@/lab/api-server";
import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";
import { startFaultProxy } from "@/lab/fault-proxy";
import { finish } from "@/server/util/steps";
import { debianProgram } from "@/test/debian-program";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";
import { Story } from "@/test/story";
import { eventMetrics } from "./metrics-route";
import { stateMetrics } from "./state-metrics";

const samplesIn = (text) =>
  Object.fromEntries(
    [...text.matchAll(/^watchglass_(.+) (\S+)$/gm)].map(([, series, value]) => [
      series,
      Number(value),
    ]),
  );

test("the metrics follow nodes, watches and clusters, and pass promtool", async () => {
  const [promtool, etcd, store, backend] = await Promise.all([
    debianProgram("promtool"),
    stopAfterTest(startEtcd()),
    stopAfterTest(startEtcd()),
    stopAfterTest(startBackend({ delayMs: 30 })),
  ]);
  const link = await stopAfterTest(startFaultProxy(etcd.port));
  const api = await stopAfterTest(startApiServer({ etcd: store, shutdownDelaySeconds: 60 }));
  const checks = { active: { timeout: 10, healthy: { interval: 1 }, unhealthy: { interval: 1 } } };
  const upstream = JSON.stringify({ nodes: { [backend.address]: 1 }, checks });
  await etcd.put('/apisix/upstreams/a"b', upstream);
  await etcd.put("/apisix/routes/used", JSON.stringify({ upstream_id: 'a"b' }));
  const { url } = await serveForTest({
    alerts: { fireAfter: "0s" },
    etcd: [{ name: "gw", endpoints: [`127.0.0.1:${link.port}`] }],
    clusters: [{ name: "prod", kubeconfig: api.kubeconfig(), probe: { interval: "200ms" } }],
  });
  const scrape = async () => (await fetch(`${url}/metrics`)).text();
  const samples = async () => samplesIn(await scrape());
  const node = String.raw`upstream="gw/upstreams/a\"b",address="${backend.address}"`;

  await expect.poll(samples).toMatchObject({
    [`node_status{${node},status="healthy"}`]: 1,
    [`node_probe_duration_seconds{${node}}`]: expect.toSatisfy(
      (seconds) => seconds > 0.025 && seconds < 10,
    ),
    'watch_status{watch="gw",status="live"}': 1,
    'watch_resyncs_total{watch="gw",cause="compacted"}': 0,
    'cluster_ready{cluster="prod",status="True"}': 1,
    'probe_start_delay_seconds_count{of="node"}': expect.toSatisfy((count) => count > 0),
    'probe_start_delay_seconds_count{of="cluster"}': expect.toSatisfy((count) => count > 0),
    probe_stretch_ratio: 1,
    recording: 1,
  });

  link.cut();
  await backend.kill();
  void api.drain();
  await etcd.put("/apisix/routes/1", "{}");
  const revision = Number(await etcd.put("/apisix/routes/2", "{}"));
  await etcd.compact();
  link.heal();
  await expect.poll(samples).toMatchObject({
    [`node_status{${node},status="unhealthy"}`]: 1,
    'alerts_firing{kind="upstream_down"}': 1,
    'watch_revision{watch="gw"}': revision,
    'watch_changes_total{watch="gw"}': 2,
    'watch_resyncs_total{watch="gw",cause="compacted"}': 1,
    'cluster_observed{cluster="prod",state="draining"}': 1,
    'cluster_failed_check{cluster="prod",check="shutdown"}': 1,
    'cluster_ready{cluster="prod",status="True"}': 1,
  });

  const text = await scrape();
  expect(Object.keys(samplesIn(text)).filter((series) => series.includes(node))).toHaveLength(1);
  expect(text.split("\n").filter((line) => !/^(# |watchglass_|$)/.test(line))).toEqual([]);
  const check = (input) => spawnSync(promtool, ["check", "metrics"], { input, encoding: "utf8" });
  expect(check(text)).toMatchObject({ status: 0, stderr: "" });
  expect(check(text.replaceAll("events_total", "events")).status).not.toBe(0);
});

const exported = ({ state }, latencies = new Map()) =>
  samplesIn(finish(stateMetrics(state, latencies)));
const ofNodes = (samples) =>
  Object.fromEntries(Object.entries(samples).filter(([name]) => name.startsWith("node_")));

test("what is stale is not exported as its last known value", () => {
  const story = new Story()
    .upstream("u", ["a:1"])
    .node("u", "a:1", "healthy")
    .cluster("c", "ready", "True");
  story.add({ type: "run.started", run: "two", demo: false });
  const samples = exported(story, new Map([["u@a:1", 0.2]]));
  expect(ofNodes(samples)).toEqual({ 'node_status{upstream="u",address="a:1",status="stale"}': 1 });
  expect(samples).toMatchObject({
    'cluster_ready{cluster="c",status="True"}': 0,
    'cluster_ready{cluster="c",status="Unknown"}': 1,
    'cluster_observed{cluster="c",state="stale"}': 1,
    'health{tone="ok"}': 0,
    'health{tone="stale"}': 1,
  });
});

test("a node's names stay text in its labels", () => {
  const name = 'a\\"} 1\nb';
  expect(
    ofNodes(exported(new Story().upstream(name, ["a:1"]).node(name, "a:1", "healthy"))),
  ).toEqual({
    [String.raw`node_status{upstream="a\\\"} 1\nb",address="a:1",status="healthy"}`]: 1,
  });
});

test("the stretch is the probes asked for over those made", () => {
  const stretch = { cause: "machine", asked: 900, made: 200, intervalMs: 4500 };
  const story = new Story().add({ type: "probes.stretched", stretch, again: false });
  expect(exported(story).probe_stretch_ratio).toBe(4.5);
});

test("a gap that is told again as it grows is counted once", async () => {
  const registry = new Registry();
  const gap = (to) => ({
    type: "observation.gap",
    cause: "resources",
    from: "2026-01-01T00:00:00Z",
    to,
  });
  eventMetrics(registry)([gap("2026-01-01T00:00:02Z"), gap("2026-01-01T00:00:05Z")]);
  expect(samplesIn(await registry.metrics())['unobserved_seconds_total{cause="resources"}']).toBe(
    5,
  );
});
