import { pino } from "pino";
import { afterAll, beforeAll, expect, test } from "vitest";
import { serveForTest } from "@/test/serve-for-test";
import { hasControllers } from "../binaries";
import { freePort } from "../free-port";
import { runDemo } from "./run-demo";

const stopper = new AbortController();
let url, ended;

async function call(method, route, body) {
  const response = await fetch(`${url}/api/v1/${route}`, { method, body: JSON.stringify(body) });
  return { ...(await response.json()), code: response.status };
}
const fault = (target, action) => call("POST", "lab/faults", { target, action });
const state = () => call("GET", "state");
const watch = async (id) => (await state()).watches.find((each) => each.id === id);
const cluster = async (name) => (await state()).clusters.find((each) => each.name === name);
const problems = async () => (await call("GET", "health")).problems;
const patiently = { timeout: 90_000, interval: 250 };
/** An election can fail a probe of `/readyz`. Three of those are flapping, which outlasts them by minutes. */
const standing = async () => (await problems()).filter(({ kind }) => kind !== "cluster_flapping");
const untilWell = () => expect.poll(standing, patiently).toEqual([]);
const causes = async () =>
  (await call("GET", "events?type=watch.resynced&watch=gateway")).events.map(({ cause }) => cause);

beforeAll(async () => {
  const port = await freePort();
  url = `http://127.0.0.1:${port}`;
  const pages = (_request, response) => response.end();
  const log = pino({ level: "silent" });
  ended = runDemo({ host: "127.0.0.1", port, log, pages, signal: stopper.signal });
  while (!(await call("PUT", "lab/background", { on: false }).catch(() => undefined))) {
    await Promise.race([ended, new Promise((resolve) => setTimeout(resolve, 100))]);
  }
});

afterAll(async () => {
  stopper.abort();
  await ended;
});

test("a rolling restart of etcd, API servers and controllers, amid rollouts, pages nobody", async () => {
  await untilWell();
  const { targets } = await call("GET", "lab");
  const restarted = targets.filter(
    ({ group, actions }) => group === "prod-eu" && actions.some(({ action }) => action === "drain"),
  );
  expect(restarted).toHaveLength(hasControllers() ? 7 : 5);
  const conditionOf = (id) => async () =>
    (await call("GET", "lab")).targets.find((each) => each.id === id).condition.label;
  for (const { id, kind } of restarted) {
    await fault(id, "drain");
    await expect.poll(conditionOf(id), patiently).toMatch(/Stopped|Shut down/);
    // As a supervisor would: a start fails if another test has its port, or the machine is too busy.
    async function start() {
      const condition = await conditionOf(id)();
      if (!/Stopped|Shut down/.test(condition)) return condition;
      return (
        (await fault(id, kind === "api-server" ? "start" : "heal")).detail ?? `${id} is starting`
      );
    }
    await expect.poll(start, { timeout: 200_000, interval: 1000 }).toBe("Running");
    await untilWell();
  }
  const seen = async (type) => (await call("GET", `events?type=${type}&limit=1000`)).events;
  const newLeaders = async () =>
    (await seen("controller.observed")).filter((each) => each.holderWas);
  await expect
    .poll(async () => (await newLeaders()).length, patiently)
    .toBeGreaterThanOrEqual(restarted.length - 5);
  await untilWell();

  const drained = (await seen("apiserver.observed")).filter(({ status }) => status === "draining");
  expect(new Set(drained.map(({ name }) => name)).size).toBe(2);
  expect(await seen("etcd.leader")).toContainEqual(
    expect.objectContaining({ election: expect.anything() }),
  );
  expect(await seen("object.changed")).toContainEqual(
    expect.objectContaining({ watch: "prod-eu/deployments.apps", change: "modified" }),
  );
  expect((await call("GET", "alerts")).alerts.filter(({ firedAt }) => firedAt)).toEqual([]);
}, 600_000);

test("each single fault is named, and its cause explains what follows from it", async () => {
  const faults = [
    ["etcd-prod-eu", "grow", "etcd_quota:eu-etcd"],
    ["config-certificate", "expire", "certificate_expiring:gateway/"],
    ["config-payments", "mistype", "upstream_down:gateway/upstreams/payments"],
    ["cluster-node", "kill", "upstream_down:gateway/upstreams/search < kube_node_not_ready:"],
    ["pod", "crash", "object_unhealthy:prod-eu/Pod/shop/search-0"],
    ["webhook", "add", "webhook_failing:prod-eu/policy.example.com"],
    ["controller-prod-eu-kube-scheduler", "stop", "controller_down:prod-eu/kube-scheduler"],
  ].slice(0, hasControllers() ? undefined : -2);
  const named = async () =>
    (await problems()).map(({ id, explainedBy }) => `${id} < ${explainedBy}`);
  for (const [target, action] of faults) expect((await fault(target, action)).code).toBe(200);
  const expected = faults.map(([, , problem]) => expect.stringContaining(problem));
  await expect.poll(named, patiently).toEqual(expect.arrayContaining(expected));

  // A member that is held back stalls the API servers that ask it, which would hide the rest.
  faults.push(["etcd-prod-eu-etcd-b", "slow", "etcd_member_down:eu-etcd/etcd-b"]);
  await fault("etcd-prod-eu-etcd-b", "slow");
  await expect.poll(named, patiently).toContainEqual(expect.stringContaining(faults.at(-1)[2]));

  await call("DELETE", "lab/faults");
  await expect
    .poll(named, patiently)
    .toSatisfy((all) => !all.some((one) => faults.some(([, , problem]) => one.includes(problem))));
}, 240_000);

test.concurrent(
  "a node that is killed, revived or slowed is seen so by the probes",
  async ({ expect }) => {
    const { targets } = await call("GET", "lab");
    const [killed, slowed] = targets.filter(({ group }) => group === "upstreams/checkout");
    const node = (target) => async () =>
      (await state()).nodes.find(({ address }) => address === target.name);

    await fault(killed.id, "kill");
    await fault(slowed.id, "slow");
    expect(await fault(killed.id, "kill")).toMatchObject({
      code: 409,
      detail: `cannot kill "${killed.id}", which is killed`,
    });
    await expect.poll(node(killed)).toMatchObject({ status: "unhealthy" });
    await expect.poll(async () => (await node(slowed)()).counters.timeout).toBeGreaterThan(0);

    for (const target of [killed, slowed]) await fault(target.id, "revive");
    for (const target of [killed, slowed]) {
      await expect.poll(node(target)).toMatchObject({ status: "healthy" });
    }
  },
);

test.concurrent(
  "a silenced link, a compaction and a restore each reach the watch",
  async ({ expect }) => {
    await expect.poll(() => watch("gateway")).toMatchObject({ status: "live" });
    await fault("link-gateway", "silence");
    await expect.poll(() => watch("gateway")).toMatchObject({ status: "retrying" });

    // The shop writes to etcd by itself, and the snapshot tells how far it has got.
    const cursor = Number((await watch("gateway")).revision);
    await fault("link-gateway", "cut");
    await expect
      .poll(
        async () => {
          const { targets } = await fault("etcd-gateway", "snapshot");
          return Number(/\d+/.exec(targets.find(({ kind }) => kind === "etcd").condition.label));
        },
        { interval: 1000 },
      )
      .toBeGreaterThan(cursor + 1);
    expect((await fault("etcd-gateway", "compact")).code).toBe(200);
    expect((await fault("etcd-gateway", "compact")).code).toBe(200);
    await fault("link-gateway", "heal");
    await expect.poll(causes).toContain("compacted");

    const resynced = Number((await watch("gateway")).revision);
    await expect
      .poll(async () => Number((await watch("gateway")).revision))
      .toBeGreaterThan(resynced + 2);
    await fault("etcd-gateway", "restore");
    await expect.poll(causes).toContain("rewound");
  },
);

test.concurrent("an API server drains, stops and starts again", async ({ expect }) => {
  const target = "api-server-prod-us-1";
  await fault(target, "drain");
  await expect.poll(() => cluster("prod-us")).toMatchObject({ observed: "draining" });
  await fault(target, "stop");
  await expect.poll(() => cluster("prod-us")).toMatchObject({ observed: "unreachable" });
  await fault(target, "start");
  await expect.poll(() => cluster("prod-us")).toMatchObject({ observed: "ready" });
});

test("turning the background faults on heals what was broken by hand", async () => {
  const brokenOf = ({ targets }) => targets.filter((each) => each.condition.isBroken);
  expect(brokenOf(await fault("link-prod-eu", "cut"))).toMatchObject([{ id: "link-prod-eu" }]);
  const healed = await call("PUT", "lab/background", { on: true });
  expect([healed.background, brokenOf(healed)]).toEqual(["on", []]);
  expect((await fault("link-prod-eu", "cut")).background).toBe("off");
  expect(brokenOf(await call("DELETE", "lab/faults"))).toEqual([]);
});

test("while a scenario runs, nothing else may break the lab", async () => {
  await call("PUT", "lab/background", { on: true });
  expect(await call("POST", "lab/scenarios/forgotten-node/run")).toMatchObject({ code: 202 });
  expect(await call("GET", "lab")).toMatchObject({ background: "paused" });
  const refusal = { code: 409, detail: expect.stringContaining('"forgotten-node" is running') };
  expect(await fault("link-gateway", "cut")).toMatchObject(refusal);
  expect(await call("POST", "lab/scenarios/silent-watch/run")).toMatchObject(refusal);

  await call("POST", "lab/scenarios/forgotten-node/stop");
  await expect
    .poll(() => call("GET", "lab/scenarios/forgotten-node"))
    .toMatchObject({ status: "idle" });
  expect(await call("GET", "lab")).toMatchObject({ background: "on" });
});

test.each([
  ["lab/scenarios/nope/run", undefined, 404, "the lab has forgotten-node, silent-watch"],
  ["lab/scenarios/silent-watch/run", { pace: "fast" }, 400, "pace must be one of narrated"],
  ["lab/scenarios/silent-watch/pause", undefined, 409, "is not running"],
  ["lab/scenarios/silent-watch/save", undefined, 409, "has no run that has ended"],
  ["lab/faults", { target: "127.0.0.1:22", action: "kill" }, 404, "the lab has no"],
  ["lab/faults", { target: "link-gateway", action: "kill" }, 400, "cut, silence, heal"],
])("POST %s with %j is refused", async (route, body, code, cause) => {
  expect(await call("POST", route, body)).toMatchObject({
    code,
    detail: expect.stringContaining(cause),
  });
});

test("there is no lab under serve", async () => {
  expect(await (await serveForTest()).get("lab/scenarios")).toMatchObject({ status: 404 });
});
