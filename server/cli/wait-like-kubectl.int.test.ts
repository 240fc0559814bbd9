import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { scratchDir } from "@/server/util/folders";
import { sharedApiServer } from "@/test/api-servers";
import { deploymentsIn } from "@/test/deployments";
import { hasKubectl, kubectl, watchglass } from "@/test/kubectl";
import { configMapsIn, write } from "@/test/watch-kube";

const [HERE, THERE] = ["like-kubectl", "like-kubectl-too"];
/** Written after a public bug report. */
const FAILED_JOB = {
  startTime: "2026-01-01T00:00:00Z",
  failed: 1,
  conditions: [
    { type: "FailureTarget", status: "True", reason: "BackoffLimitExceeded" },
    { type: "Failed", status: "True", reason: "BackoffLimitExceeded" },
  ],
};
let server, home, env, maps;

async function create(path, body, status = undefined) {
  await write(server, "POST", path, body);
  if (status) await write(server, "PATCH", `${path}/${body.metadata.name}/status`, { status });
}

beforeAll(async () => {
  server = await sharedApiServer();
  home = scratchDir("kubectl");
  env = { HOME: home.path, KUBECONFIG: server.kubeconfig() };
  const deployments = await deploymentsIn(server, HERE);
  await Promise.all([deployments.create("web"), deployments.create("behind")]);
  await deployments.setImage("behind", "web:2");
  maps = await configMapsIn(server, THERE);

  const containers = [
    { name: "app", image: "app:1", ports: [{ containerPort: 80 }] },
    { name: "log", image: "log:1" },
  ];
  const pod = (namespace, name, tier, phase, finalizers = []) =>
    create(
      `/api/v1/namespaces/${namespace}/pods`,
      {
        metadata: { name, finalizers, labels: { "like.kubectl/tier": tier } },
        spec: { containers },
      },
      { phase, conditions: [{ type: "Ready", status: phase === "Running" ? "True" : "False" }] },
    );
  const labels = { app: "x" };
  const template = { metadata: { labels }, spec: { containers } };
  const workload = {
    metadata: { name: "manual" },
    spec: { selector: { matchLabels: labels }, template, updateStrategy: { type: "OnDelete" } },
  };
  const once = { spec: { containers, restartPolicy: "Never" } };
  await Promise.all([
    pod(HERE, "a", "web", "Running"),
    pod(HERE, "b", "web", "Running"),
    pod(HERE, "slow", "db", "Pending"),
    pod(THERE, "c", "web", "Running"),
    pod(THERE, "dead", "batch", "Failed"),
    pod(THERE, "going", "old", "Pending", ["example.com/hold"]),
    create(`/api/v1/namespaces/${HERE}/configmaps`, {
      metadata: { name: "a" },
      data: { "x.y": "1" },
    }),
    create(
      `/apis/batch/v1/namespaces/${HERE}/jobs`,
      { metadata: { name: "lost" }, spec: { template: once } },
      FAILED_JOB,
    ),
    create(`/apis/apps/v1/namespaces/${HERE}/statefulsets`, workload),
    create(`/apis/apps/v1/namespaces/${HERE}/daemonsets`, workload),
  ]);
  await write(server, "DELETE", `/api/v1/namespaces/${THERE}/pods/going`);
});

afterAll(() => home?.remove());

/** A later flag wins in both commands, so a line may give its own namespace or timeout. */
const argsOf = (line) => [
  "wait",
  ...(line.includes(" -A ") ? [] : ["-n", HERE]),
  "--timeout=0",
  ...line.split(" "),
];
const ours = (line) => watchglass(argsOf(line), env);
const namesIn = ({ stdout }) =>
  [...stdout.matchAll(/^\S+\/(\S+) .*condition met/gm)]
    .map(([, name]) => name)
    .sort()
    .join(" ");
const both = (line) => Promise.all([kubectl(argsOf(line), env), ours(line).ended]);

const READY = "--for=condition=Ready";
const tier = (name) => `-l like.kubectl/tier=${name}`;
const path = (text) => `pod/a --for=jsonpath=${text}`;

describe.skipIf(!hasKubectl)("the same command line", () => {
  test.each([
    [`pod/a pod/b ${READY}`, "a b"],
    [`po a b ${READY} --timeout=1m`, "a b"],
    ["pod/a deploy.apps/web --for=jsonpath={.metadata.uid}", "a web"],
    ["pod,cm a --for=jsonpath={.metadata.uid}", "a a"],
    [`pods ${tier("web")} ${READY} --timeout=1m`, "a b"],
    [`pods -A ${tier("web")} ${READY}`, "a b c"],
    [`pods --selector=like.kubectl/tier!=db --field-selector=metadata.name!=a ${READY}`, "b"],
    [`pods --field-selector status.phase=Running ${READY}`, "a b"],
    ["pods,jobs --all --for=jsonpath={.metadata.uid}", "a b lost slow"],
    ["all --all --for=jsonpath={.metadata.uid}", "a b behind lost manual manual slow web"],
    [`pods ${tier("web")} --for=create --timeout=1m`, "a b"],
    [`pods ${tier("none")} --for=delete`, ""],
    [`pods a --all ${READY}`, "a"],
    [`pods --all ${tier("web")} ${READY}`, "a b"],
    ["pod/a --for=create", "a"],
    [`ns/${HERE} -A --for=jsonpath={.status.phase}=Active`, HERE],
    [`pod/a ${READY} --context= --selector= --kubeconfig=`, "a"],
    [`pods -n=${THERE} -l=like.kubectl/tier=web ${READY}`, "c"],
    ["pod/slow --for=condition=ready=FALSE", "slow"],
    ["job/lost --for=condition=failed", "lost"],
    [path("status.phase=Running"), "a"],
    [path("{.kind}=Pod"), "a"],
    [path("{.apiVersion}=v1"), "a"],
    [path(String.raw`{.metadata.labels.like\.kubectl/tier}=web`), "a"],
    [path("{.metadata.labels.*}=web"), "a"],
    [path("{.metadata['name','nothing']}=a"), "a"],
    [path("{.status.conditions[*].status}=True"), "a"],
    [path("{.spec.containers[1:].image}=log:1"), "a"],
    [path("{.spec.containers[:-1].image}=app:1"), "a"],
    [path("{.spec.containers[::2].name}=app"), "a"],
    [path("{.spec.containers[].name}=app"), "a"],
    [path("{.spec.containers[0,1].ports[0].containerPort}=80"), "a"],
    [path("{..containerPort}=80"), "a"],
    [path("{.spec.containers[?(@.ports)].name}=app"), "a"],
    [path("{.spec.containers[?(@.ports[0].containerPort>79)].name}=app"), "a"],
    [path('{.spec.containers[?(@.name<"b")].image}=app:1'), "a"],
    [path(`{.spec.containers[?('log'==@.name)].image}="log:1"`), "a"],
  ])("%s is met by the same objects", async (line, names) => {
    for (const ended of await both(line)) {
      expect([ended.code, namesIn(ended)], ended.stderr).toEqual([0, names]);
    }
  });

  test.each([
    [`pods --all ${READY}`, 1, "pods/slow timed out"],
    [`pod/a pod/slow ${READY}`, 1, "pod/slow timed out"],
    [`pod/nobody ${READY}`, 3, "it does not exist"],
    [`pods ${tier("none")} ${READY}`, 3, "no matching resources found"],
    [`pods ${tier("web")} --for=delete`, 1, "it exists"],
    ["deploy/behind --for=condition=Available", 1, "--ignore-generation"],
    [`pod/going -n ${THERE} ${READY}`, 1, "terminating, held by example.com/hold"],
    ["pod/a --for=Condition=Ready", 2, "is not one of"],
    [`pods ${READY}`, 2, "needs a name"],
    [`pods -A ${READY}`, 2, "needs a name"],
    [`pods a ${tier("web")} ${READY}`, 2, "a name cannot be given"],
    [`pod/a -A ${READY}`, 2, "across all namespaces"],
    [`pod/a b ${READY}`, 2, "is not one RESOURCE/NAME"],
    [`pods -l =( ${READY}`, 2, "HTTP 400"],
    [`pods --field-selector colour=red ${READY}`, 2, "field label not supported"],
    [path("{.spec.containers[*].name}=app"), 1, "more than one value"],
    [path("{..image}"), 1, "more than one value"],
    [path("{.spec.containers}=x"), 1, "an object or a list"],
    [path("{.spec.containers[5].name}"), 1, "is not set"],
    [path("{.spec.containers[(@.length-1)]}"), 2, "cannot be read"],
    [path("{.status.phase}{.kind}"), 2, "cannot be read"],
  ])("%s fails in both, and here with %i", async (line, code, words) => {
    const [theirs, own] = await both(line);
    expect(theirs.code, theirs.stdout).toBe(1);
    expect(own).toMatchObject({ code, stderr: expect.stringContaining(words) });
  });

  const manual = readFileSync("docs/reference/waits.md", "utf8");
  test.each([
    ["deploy/behind --for=jsonpath={.status.replicas}=2", 0, 1, "applies to paths too"],
    [path('{.spec.containers[?(@.name!="app")].name}=log'), 1, 0, "`!=`, `<=` and `>=`"],
    [path("{$.status.phase}=Running"), 1, 0, "a leading `$`"],
    ["cm/a --for=jsonpath={.data['x.y']}=1", 1, 0, "a dot inside `['…']`"],
    ["pod/nobody pod/none --for=delete", 0, 0, "`delete` of what is not there"],
    [`pods -A -n ${HERE} ${tier("web")} ${READY}`, 1, 0, "`-n` beside `-A`"],
    ["deploy/web --for=rollout", 1, 0, "`rollout`"],
    [`pod/a ${READY} -o name`, 0, 2, "`-o`"],
    [`pods --all=true ${tier("web")} ${READY}`, 0, 2, "`--all=true`"],
    [`pod/slow ${READY} --for=condition=Ready=false`, 0, 1, "`--for` more than once"],
  ])("%s gives %i there and %i here, as the manual says", async (line, theirs, own, words) => {
    expect((await both(line)).map(({ code }) => code)).toEqual([theirs, own]);
    expect(manual.split("## Compared with kubectl")[1]).toContain(words);
  });

  test.each(["statefulset", "daemonset"])(
    "a rollout of an OnDelete %s fails at once",
    async (kind) => {
      const theirs = await kubectl(["rollout", "status", `${kind}/manual`, "-n", HERE], env);
      const own = await ours(`${kind}/manual --for=rollout --timeout=1h`).ended;
      for (const ended of [theirs, own]) {
        expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining("RollingUpdate") });
      }
    },
  );
});

test.each([
  ["job/lost --for=condition=complete", "the Job has failed (BackoffLimitExceeded)"],
  [`pods --all -n ${THERE} ${READY}`, "pods/dead failed: the Pod has failed"],
  [`pod/going pod/dead -n ${THERE} ${READY}`, "pod/dead failed: the Pod has failed"],
])("%s ends at once, where kubectl would run to its timeout", async (line, words) => {
  const { code, stderr } = await ours(`${line} --timeout=1h`).ended;
  expect([code, stderr.match(/^error: .*/gm)]).toEqual([1, [expect.stringContaining(words)]]);
});

test("--ignore-generation believes a status that is behind, and is named only where it helps", async () => {
  const line = "deploy/behind --for=condition=Available";
  expect(await ours(`${line} --ignore-generation`).ended).toMatchObject({ code: 0 });
  expect((await ours(`${line}=false`).ended).stderr).not.toContain("--ignore-generation");
});

const DONE = `-n ${THERE} --for=jsonpath={.metadata.labels.done}=yes --timeout=1h`;

test("a selector picks its objects once: one that leaves it counts, and a newcomer does not", async () => {
  await Promise.all(["one", "two"].map((name) => maps.create(name, { set: "picked" })));
  const { output, ended } = ours(`cm -l set=picked ${DONE}`);
  await expect.poll(() => output.stderr).toContain("cm/two waiting");
  await maps.create("late", { set: "picked" });
  await maps.label("one", { set: "left" });
  await Promise.all(["one", "two"].map((name) => maps.label(name, { done: "yes" })));
  expect([(await ended).code, namesIn(await ended)]).toEqual([0, "one two"]);
});

test("with create, a selector waits for its first match", async () => {
  const { output, ended } = ours(`cm,secrets -l set=coming --for=create ${DONE}`);
  await expect.poll(() => output.stderr).toContain("waiting: nothing matches yet");
  await maps.create("first", { set: "coming", done: "yes" });
  expect([(await ended).code, namesIn(await ended)]).toEqual([0, "first"]);
});

test("more objects than are followed at once all get their turn", async () => {
  const names = Array.from({ length: 103 }, (_, index) => `many-${index}`);
  for (const name of names) await maps.create(name, { set: "many" });
  const { output, ended } = ours(`cm -l set=many -n ${THERE} --for=delete --timeout=1h`);
  await expect.poll(() => output.stderr.match(/waiting/g)?.length).toBe(100);
  await write(server, "DELETE", `/api/v1/namespaces/${THERE}/configmaps?labelSelector=set=many`);
  expect([(await ended).code, namesIn(await ended)]).toEqual([0, names.sort().join(" ")]);
});
