import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { healthOf } from "@/lib/core/health";
import { failingIn } from "@/lib/alerts/tracker";
import { CollectingReporter } from "@/test/collecting-reporter";
import { Refused } from "../../watch/source";
import { runBuiltIns } from "./built-in";
import { controlPlaneLeases } from "./control-plane-leases";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);

function started(keys = {}) {
  const reporter = new CollectingReporter();
  const stopper = new AbortController();
  onTestFinished(() => stopper.abort());
  const times = { intervalMs: 1, failureThresholdMs: 1, successThresholdMs: 1 };
  const answer = { path: "/readyz", failedChecks: [] };
  const verdict = {
    observed: "ready",
    ready: "True",
    reason: "",
    failedChecks: [],
    readyz: answer,
    livez: answer,
  };
  reporter.emit({ type: "cluster.configured", cluster: "prod", ...times });
  reporter.emit({ type: "cluster.observed", cluster: "prod", ...verdict });
  return {
    reporter,
    state: () => reporter.state(),
    observer: { lostMs: () => 0 },
    signal: stopper.signal,
    config: { name: "prod", builtInWatches: true, apiServers: [], audit: Infinity, ...keys },
  };
}

test.each([
  [true, 20],
  [false, 0],
])(
  "with builtInWatches: %s, an hour of refusals takes %i requests and one event",
  async (builtInWatches, requests) => {
    const context = started({ builtInWatches });
    const get = vi.fn(() => Promise.reject(new Refused("permission", "HTTP 403")));
    void runBuiltIns([controlPlaneLeases], { ...context, api: { get } });
    // A request waits for a module, which takes real time, and the clock must not run on meanwhile.
    for (let second = 0; second < 3600; second += 3) {
      await vi.dynamicImportSettled();
      await pass(3);
    }
    expect(get).toHaveBeenCalledTimes(requests);
    const statuses = context.reporter.ofType("cluster.builtin").map(({ state }) => state.status);
    expect(statuses).toEqual(builtInWatches ? ["syncing", "refused"] : ["off"]);
    expect(healthOf(context.state()).problems).toEqual([]);
  },
);

/** A control plane with the usual timings, whose Leases are renewed while they are in `alive`. */
function controlPlane(...hosts) {
  const context = started();
  const leases = new Map();
  const alive = new Set();
  const link = { stuck: false };
  let revision = 0;
  const list = () => Promise.resolve([...leases.values()]);
  const consumer = controlPlaneLeases.consumer({ ...context, id: "leases", list });

  function write(name, spec = {}, labels = leases.get(name).value.metadata.labels) {
    // The holders' clocks are a year behind ours.
    const renewTime = new Date(Date.now() - 365 * 86_400_000).toISOString();
    const value = {
      metadata: { name, labels },
      spec: { ...leases.get(name)?.value.spec, renewTime, ...spec },
    };
    leases.set(name, { key: name, revision: String(++revision), value });
    if (isLive && !link.stuck) consumer.update([{ kind: "put", item: leases.get(name) }]);
  }
  function join(host) {
    const labels = {
      "apiserver.kubernetes.io/identity": "kube-apiserver",
      "kubernetes.io/hostname": host,
    };
    write(host, { holderIdentity: host, leaseDurationSeconds: 3600 }, labels);
    alive.add(host);
  }
  function becomes(status) {
    isLive = status === "live";
    context.reporter.emit({
      type: "cluster.builtin",
      cluster: "prod",
      id: "leases",
      state: { status, checks: "", target: "" },
    });
    consumer.statusIs(status);
  }

  let isLive = false;
  for (const name of [MANAGER, SCHEDULER]) {
    write(name, { holderIdentity: "a", leaseDurationSeconds: 15 }, {});
    alive.add(name);
  }
  for (const host of hosts) join(host);
  consumer.replace([...leases.values()]);
  becomes("live");
  let seconds = 0;
  setInterval(() => {
    seconds += 2;
    for (const name of alive) if (name.startsWith("kube-") || seconds % 10 === 0) write(name);
  }, 2000);

  const problems = () =>
    Object.fromEntries(
      healthOf(context.state()).problems.map(({ id, explainedBy = null }) => [id, explainedBy]),
    );
  const pages = () =>
    [...failingIn(context.state(), Date.now())]
      .filter(([, { is }]) => is === "failing")
      .map(([, { seen }]) => seen.problem);
  return { ...context, alive, link, write, join, becomes, problems, pages };
}

const [MANAGER, SCHEDULER] = ["kube-controller-manager", "kube-scheduler"];
const managerDown = `controller_down:prod/${MANAGER}`;

test("a controller is down within its Lease's duration and 10 s, and renewals are no events", async () => {
  const { alive, problems, reporter, state } = controlPlane("m1");
  await pass(10);
  const recorded = reporter.events.length;
  await pass(600);
  expect([problems(), reporter.events.length]).toEqual([{}, recorded]);

  alive.delete(MANAGER);
  const lastRenewal = new Date().toISOString();
  await pass(23);
  expect(problems()).toEqual({});
  await pass(2);
  expect(problems()).toEqual({ [managerDown]: null });
  expect(state().clusters.get("prod").frozenSince).toBe(lastRenewal);
});

test("a release and a slow take-over are quiet, and each new leader is told", async () => {
  const { alive, write, problems, reporter } = controlPlane("m1");
  await pass(10);
  alive.delete(MANAGER);
  alive.delete(SCHEDULER);
  write(SCHEDULER, { holderIdentity: "", leaseDurationSeconds: 1 });
  await pass(23);
  expect(problems()).toEqual({});
  for (const name of [MANAGER, SCHEDULER])
    write(name, { holderIdentity: "b", leaseDurationSeconds: 15 });
  expect(reporter.ofType("controller.observed").slice(-2)).toMatchObject(
    Array(2).fill({ status: "renewing", holder: "b", holderWas: "a" }),
  );
});

test("a watch that is stuck while its server is well raises nothing", async () => {
  const { link, reporter } = controlPlane("m1");
  await pass(10);
  const recorded = reporter.events.length;
  link.stuck = true;
  await pass(300);
  expect(reporter.events).toHaveLength(recorded);
});

test("time in which the watch is down counts against nobody, and nothing is green in it", async () => {
  const { becomes, alive, problems, state } = controlPlane("m1");
  await pass(10);
  becomes("down");
  alive.delete(MANAGER);
  await pass(120);
  const cause = "builtin_watch_down:prod";
  expect(problems()).toEqual({
    [cause]: null,
    [`controller_stale:prod/${MANAGER}`]: cause,
    [`controller_stale:prod/${SCHEDULER}`]: cause,
    "api_server_stale:prod/m1": cause,
  });
  expect(state().clusters.get("prod").writes).toBeUndefined();
  becomes("live");
  await pass(23);
  expect(problems()).toEqual({ [`controller_unknown:prod/${MANAGER}`]: null });
  await pass(2);
  expect(problems()).toEqual({ [managerDown]: null });
});

test("when every Lease freezes, failing writes is the only page from first to last", async () => {
  const { alive, pages, problems } = controlPlane("m1", "m2");
  const paged = new Set();
  const during = async (seconds) => {
    for (let each = 0; each < seconds; each++) {
      await pass(1);
      for (const page of pages()) paged.add(page);
    }
  };
  await pass(18);
  alive.clear();
  await during(700);
  expect(problems()).toMatchObject({
    "writes_failing:prod": null,
    [managerDown]: "writes_failing:prod",
  });

  // The controllers have exited, and take a while to come back.
  alive.add("m1").add("m2");
  await during(20);
  alive.add(MANAGER).add(SCHEDULER);
  await during(10);
  expect([problems(), ...paged]).toEqual([{}, "writes_failing:prod"]);
});

test("without an identity Lease, dead controllers are not taken for failing writes", async () => {
  const { alive, problems, state } = controlPlane();
  alive.clear();
  await pass(60);
  expect(Object.keys(problems())).toEqual([managerDown, `controller_down:prod/${SCHEDULER}`]);
  expect(healthOf(state()).unchecked.map(({ what }) => what)).toContain("Writes to prod");
});

test("an API server whose identity Lease stops is 1 of 2, and pages if none takes its place", async () => {
  const { alive, pages, state } = controlPlane("m1", "m2");
  await pass(10);
  alive.delete("m2");
  await pass(31);
  expect(healthOf(state()).problems).toMatchObject([
    { title: "API server m2 of prod is down (1 of 2)" },
  ]);
  expect(pages()).toEqual([]);
  await pass(570);
  expect(pages()).toEqual(["api_server_down:prod/m2"]);
});

test.each([
  ["before we started", [["stop"], ["wait", 10], ["join"]]],
  ["after its successor joined", [["wait", 10], ["join"], ["wait", 300], ["stop"]]],
  ["five minutes before its successor joined", [["wait", 10], ["stop"], ["wait", 300], ["join"]]],
])("the Lease of an API server that was stopped %s is forgotten", async (_, steps) => {
  const { alive, join, pages, problems, state } = controlPlane("m1", "old");
  const act = { stop: () => alive.delete("old"), join: () => join("new"), wait: pass };
  for (const [step, seconds] of steps) {
    await act[step](seconds);
    expect(pages()).toEqual([]);
  }
  await pass(900);
  expect(problems()).toEqual({});
  expect([...state().apiServers.keys()]).toEqual(["prod/m1", "prod/new"]);
});
