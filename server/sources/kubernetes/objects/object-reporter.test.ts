import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { failingIn } from "@/lib/alerts/tracker";
import { ruleOf } from "@/lib/alerts/rules";
import { describeEvent } from "@/lib/core/describe";
import { healthOf } from "@/lib/core/health";
import { project } from "@/lib/protocol/cards/project";
import { CollectingReporter } from "@/test/collecting-reporter";
import { crashLoop, is, node, pod, summaryOf, workload } from "@/test/kube-objects";
import { Story } from "@/test/story";
import { warningEvents } from "./built-ins";
import { MOST_ROWS, ObjectReporter } from "./object-reporter";

const GRACE_MS = 5 * 60_000;
const pass = (seconds) => vi.advanceTimersByTime(seconds * 1000);
const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();

beforeEach(() => {
  vi.useFakeTimers();
  return () => vi.useRealTimers();
});

/** A Ready cluster, whose watches are given their objects by hand. */
function cluster() {
  const reporter = new CollectingReporter();
  for (const { seq, at, ...body } of new Story().cluster("eu", "ready", "True").events) {
    reporter.emit(body);
  }
  const state = () => reporter.state();
  function start(consume) {
    const stopper = new AbortController();
    onTestFinished(() => stopper.abort());
    const consumer = consume({ reporter, state, signal: stopper.signal });
    return {
      consumer,
      stop: () => stopper.abort(),
      put(key, summary) {
        consumer.update([{ kind: "put", item: { key, summary } }]);
        pass(0.25);
      },
      remove(key) {
        consumer.update([{ kind: "delete", key }]);
        pass(0.25);
      },
    };
  }

  function watch(id, objects = {}, options = {}) {
    const origin = { cluster: "eu", watch: id };
    const spec = { kind: "kubernetes", target: id, silenceLimitMs: 1e9 };
    const turn = (to) =>
      reporter.emit({
        type: "watch.status",
        watch: id,
        from: to,
        to,
        reconnects: 0,
        confirmedAt: ago(0),
      });
    reporter.emit({ type: "watch.added", ...origin, ...spec });
    const own = start(
      (context) => new ObjectReporter({ origin, graceMs: GRACE_MS, ...options }, context),
    );
    own.consumer.replace(Object.entries(objects).map(([key, summary]) => ({ key, summary })));
    turn("live");
    return { ...own, turn };
  }

  function warnings() {
    const config = { name: "eu", grace: GRACE_MS, eventMessages: true };
    const own = start((context) => warningEvents(config).consumer({ ...context, config }));
    function turn(status) {
      const builtIn = { status, checks: "", target: "" };
      reporter.emit({ type: "cluster.builtin", cluster: "eu", id: "warnings", state: builtIn });
      own.consumer.statusIs(status);
    }
    own.consumer.replace([]);
    turn("live");
    function warn(name, message, { lasted = 0, count = 1, kind = "StatefulSet" } = {}) {
      const involvedObject = { kind, namespace: "shop", name };
      const times = { firstTimestamp: ago(lasted), lastTimestamp: ago(0) };
      own.put(`shop/${name}.1`, summaryOf("Event", { involvedObject, message, count, ...times }));
    }
    return { turn, warn };
  }

  const problems = () =>
    healthOf(state()).problems.filter(({ kind }) => /^(object|kube|webhook)/.test(kind));
  return {
    ...{ reporter, state, watch, warnings, problems },
    titles: () => problems().map(({ title }) => title),
    pages: () => [...failingIn(state(), Date.now()).keys()].map((id) => id.split(":")[0]),
    raised: () => reporter.ofType("object.unhealthy"),
  };
}

const none = { readyReplicas: 0, availableReplicas: 0 };
const ready = node([is("Ready=True")]);
const dead = node([is("Ready=Unknown/NodeStatusUnknown")]);
const ofWeb = {
  ownerReferences: [{ kind: "ReplicaSet", name: "web-5d4f" }],
  labels: { "pod-template-hash": "5d4f" },
};
const CANNOT_CALL =
  'Error creating: failed calling webhook "policy.example.com": connection refused';
const blocked = workload("Deployment", {
  ...none,
  conditions: [is("ReplicaFailure=True/FailedCreate", { message: CANNOT_CALL })],
});

test("a slow rollout raises nothing while it gets further, and is stuck once it does not", () => {
  const { watch, titles, raised } = cluster();
  const sets = watch("sets");
  for (const updatedReplicas of [0, 1, 2]) {
    sets.put("shop/db", workload("StatefulSet", { updatedReplicas }));
    pass(290);
  }
  expect(raised()).toEqual([]);
  sets.put("shop/db", workload("StatefulSet", { updatedReplicas: 2, availableReplicas: 2 }));
  pass(11);
  expect(titles()).toEqual(["StatefulSet shop/db of eu is stuck rolling out"]);
  sets.put("shop/db", workload("StatefulSet"));
  expect(titles()).toEqual([]);
});

test("a workload that loses every replica is named at once, and one scaled up from none is not", () => {
  const { watch, titles, pages } = cluster();
  const idle = workload("Deployment", none, { replicas: 0 });
  const deployments = watch("deploy", { "shop/web": workload("Deployment"), "shop/idle": idle });
  deployments.put("shop/idle", workload("Deployment", none, { generation: 2 }));
  deployments.put("shop/web", workload("Deployment", none));
  expect(titles()).toEqual(["Deployment shop/web of eu is unavailable"]);
  expect(pages()).toEqual([]);
});

test("what has been down for long is named at the first list, and pages if the config asks", () => {
  const { watch, pages } = cluster();
  const conditions = [is("Available=False", { lastTransitionTime: ago(600) })];
  watch("deploy", { "shop/web": workload("Deployment", { ...none, conditions }) }, { page: true });
  expect(pages()).toEqual(["object_unhealthy"]);
});

test("a stuck rollout is not cleared by a change that its controller has yet to see", () => {
  const { watch, reporter } = cluster();
  const conditions = [is("Progressing=False/ProgressDeadlineExceeded")];
  const deployments = watch("deploy", { "shop/web": workload("Deployment", { conditions }) });
  deployments.put(
    "shop/web",
    workload("Deployment", { conditions, observedGeneration: 1 }, { generation: 2 }),
  );
  expect(reporter.ofType("object.cleared")).toEqual([]);
  deployments.put("shop/web", workload("Deployment", { updatedReplicas: 1 }, { generation: 2 }));
  expect(reporter.ofType("object.cleared")).toMatchObject([{ how: "recovered" }]);
});

test("a crash-looping pod is one problem through its restarts, until it has stayed up", () => {
  const { watch, problems, raised } = cluster();
  const pods = watch("pods");
  for (let round = 0; round < 3; round++) {
    pods.put("shop/a", pod(crashLoop));
    pass(100);
    pods.put("shop/a", pod({ restartCount: 5 }));
    pods.put("shop/a", pod());
    pass(20);
  }
  expect(raised()).toHaveLength(1);
  expect(problems()).toMatchObject([{ detail: expect.stringContaining("exited with code 1") }]);
  pass(41);
  expect(problems()).toEqual([]);
});

test("pods are one problem under their workload, or go under their dead node", () => {
  const { watch, problems } = cluster();
  const conditions = [is("Progressing=False/ProgressDeadlineExceeded")];
  watch("deploy", { "shop/web": workload("Deployment", { conditions }) });
  watch("nodes", { n1: ready, n2: dead });
  watch("pods", {
    "shop/a": pod(crashLoop, ofWeb),
    "shop/b": pod(crashLoop, ofWeb),
    "shop/c": pod({}, { ...ofWeb, nodeName: "n2" }),
  });
  pass(301);
  expect(
    Object.fromEntries(problems().map(({ title, explainedBy }) => [title, explainedBy])),
  ).toEqual({
    "Cluster node n2 of eu is not ready": undefined,
    "Deployment shop/web of eu is stuck rolling out": undefined,
    "Pods of Deployment shop/web of eu are crash-looping":
      "object_unhealthy:eu/Deployment/shop/web",
    "Pod shop/c of eu is not ready": "kube_node_not_ready:eu/Node/n2",
  });
});

test("a CronJob's failed run is a problem until a later one succeeds", () => {
  const { watch, titles } = cluster();
  const run = (age, outcome) =>
    summaryOf("Job.batch", {
      metadata: { creationTimestamp: ago(age), ownerReferences: [{ kind: "CronJob", name: "c" }] },
      status: { conditions: [is(`${outcome}=True`)] },
    });
  const jobs = watch("jobs", { "shop/c-1": run(90, "Complete"), "shop/c-2": run(60, "Failed") });
  expect(titles()).toEqual(["Job shop/c-2 of eu has failed"]);
  jobs.put("shop/c-3", run(30, "Complete"));
  expect(titles()).toEqual([]);
});

test("a node that joins, is drained and is removed raises nothing, and its cordon is told", () => {
  const { watch, reporter, raised } = cluster();
  const nodes = watch("nodes");
  const joining = is("Ready=False/KubeletNotReady", { lastTransitionTime: ago(0) });
  nodes.put("n1", node([joining], {}, { creationTimestamp: ago(0) }));
  pass(90);
  nodes.put("n1", ready);
  nodes.put("n1", node([is("Ready=True")], { unschedulable: true }));
  nodes.put("n1", node([is("Ready=Unknown")], { unschedulable: true }));
  pass(90);
  nodes.remove("n1");
  expect(raised()).toEqual([]);
  expect(reporter.ofType("object.cordoned").map((event) => describeEvent(event))).toMatchObject([
    { mark: "modified", subject: "cluster node n1 of eu", happened: "was cordoned" },
  ]);
});

test("a dead node pages until it is cordoned, stays on screen, and does not recover by being deleted", () => {
  const { watch, state, titles, pages } = cluster();
  const ending = () => ruleOf("kube_node_not_ready").ending("eu/Node/n1", state());
  const nodes = watch("nodes", { n1: dead });
  expect(pages()).toEqual(["kube_node_not_ready"]);
  nodes.put("n1", { ...dead, cordoned: true });
  expect([titles(), pages(), ending().is]).toEqual([
    ["Cluster node n1 of eu is not ready"],
    [],
    "removed",
  ]);
  nodes.put("n1", dead);
  nodes.remove("n1");
  expect([titles(), ending()]).toEqual([[], { is: "removed", why: "it was deleted" }]);
});

test("past the limit, unhealthy objects are counted, and those that have a row keep it", () => {
  const { watch, state, reporter, titles } = cluster();
  const all = Array.from({ length: 500 }, (_, index) => [`n${index}`, dead]);
  const nodes = watch("nodes", Object.fromEntries(all));
  nodes.put("a", dead);
  expect(state().objects.size).toBe(MOST_ROWS + 1);
  expect(titles()).toContain("451 more cluster nodes of eu are unhealthy");
  expect(healthOf(state()).headline).toContain("50 cluster nodes of eu are not ready");
  expect(reporter.ofType("object.cleared")).toEqual([]);
});

test("while a watch is not live its problems are stale, page nobody, and no grace period runs", () => {
  const { watch, state, problems, pages } = cluster();
  const nodes = watch("nodes", { n1: dead, n2: node([]) });
  nodes.turn("retrying");
  pass(600);
  expect(problems()).toMatchObject([{ tone: "stale", explainedBy: "watch_down:nodes" }]);
  expect(pages()).toEqual(["watch_down"]);
  expect(ruleOf("kube_node_not_ready").ending("eu/Node/n1", state()).is).toBe("unsure");
  nodes.turn("live");
  pass(1);
  expect(problems()).toMatchObject([{ tone: "bad", subject: "eu/Node/n1" }]);
});

test("after a restart a problem goes on with no new grace period, and what recovered is cleared", () => {
  const { watch, problems } = cluster();
  const stuck = workload("StatefulSet", { updatedReplicas: 1 });
  const first = watch("sets", { "shop/a": stuck, "shop/b": stuck });
  pass(301);
  const [before] = problems();
  first.stop();
  pass(10);
  watch("sets", { "shop/a": stuck, "shop/b": workload("StatefulSet") });
  expect(problems()).toEqual([before]);
});

test("an object that two watches hold is one problem, raised once", () => {
  const { watch, raised } = cluster();
  watch("all", { n1: dead });
  watch("some", { n1: dead });
  pass(5);
  expect(raised()).toHaveLength(1);
});

test("a card is told that something is unhealthy, but not its name or its words", () => {
  const { watch, warnings, state } = cluster();
  watch("deploy", { "shop/web": blocked });
  watch("pods", { "shop/a": pod(crashLoop, ofWeb) });
  warnings().warn("db", CANNOT_CALL);
  pass(2);
  const card = project(state(), { view: "clusters", q: "" });
  expect(healthOf(card).problems.map(({ title }) => title)).toContain(
    "Pods of a Deployment of eu are crash-looping",
  );
  const rows = [card.objects, card.webhooks, card.warnings].flatMap((table) => [...table]);
  expect(JSON.stringify(rows)).not.toMatch(/shop|refused/);
  expect(project(state(), { view: "clusters", q: "other" }).objects.size).toBe(0);
});

test("a webhook that fails for a moment is shown and pages nobody, and one that goes on failing pages", () => {
  const { warnings, titles, pages } = cluster();
  const { warn } = warnings();
  warn("db", CANNOT_CALL, { lasted: 5 });
  expect(titles()).toEqual(["Admission webhook policy.example.com of eu is failing"]);
  pass(71);
  expect([titles(), pages()]).toEqual([[], []]);

  // The next attempt is as far off again.
  warn("db", CANNOT_CALL, { lasted: 160 });
  pass(170);
  expect(pages()).toEqual(["webhook_failing"]);
  pass(220);
  expect(titles()).toEqual([]);
});

test("a webhook explains what it blocks, and clears as soon as that gets through", () => {
  const { watch, warnings, problems } = cluster();
  const { warn } = warnings();
  const deployments = watch("deploy", { "shop/web": blocked });
  warn("web-5d4f", CANNOT_CALL, { lasted: 300, kind: "ReplicaSet" });
  expect(problems()).toMatchObject([
    {
      detail: "the API server cannot call it, which blocks Deployment shop/web: connection refused",
    },
    { kind: "object_unhealthy", explainedBy: "webhook_failing:eu/policy.example.com" },
  ]);
  deployments.put("shop/web", workload("Deployment"));
  pass(1);
  expect(problems()).toEqual([]);
});

test("a failing webhook is stale, and does not clear, while Warning events cannot be heard", () => {
  const { warnings, problems, state } = cluster();
  const { warn, turn } = warnings();
  warn("db", CANNOT_CALL);
  turn("down");
  pass(600);
  expect(problems()).toMatchObject([{ kind: "webhook_failing", tone: "stale" }]);
  expect(state().warnings.get("eu").staleSince).toBeDefined();
  turn("refused");
  pass(1);
  expect([problems(), state().warnings.size]).toEqual([[], 0]);
});

test("a storm of warnings is recorded at a bounded pace, and the latest are listed", () => {
  const { warnings, reporter, state } = cluster();
  const { warn } = warnings();
  for (let index = 0; index < 800; index++) warn(`p${index}`, "Back-off");
  pass(60);
  expect(reporter.ofType("warnings.seen").flatMap(({ seen }) => seen).length).toBeLessThan(300);
  const { recent, total } = state().warnings.get("eu");
  expect([total, recent.length, recent[0].object.key]).toEqual([800, 50, "shop/p799"]);
});
