import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startFaultProxy } from "@/lab/fault-proxy";
import { ownApiServer } from "@/test/api-servers";
import { deploymentsIn } from "@/test/deployments";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { runBin } from "@/test/run-bin";
import { stopAfterTest } from "@/test/stop-after-test";
import { allowWatching, configMapsIn, write } from "@/test/watch-kube";

const DONE = "--for jsonpath={.metadata.labels.done}=yes";
let server, admin, maps;

beforeAll(async () => {
  const users = ["counted", "lister", "stranger", "patient"];
  server = await ownApiServer({ watchCache: false, auditLog: true, users });
  admin = server.kubeconfig();
  maps = await configMapsIn(server, "shop");
  await maps.create("idle", { done: "no" });
});

afterAll(() => server?.stop());

function wait(line, kubeconfig = admin) {
  const run = runBin(["wait", "--kubeconfig", kubeconfig, "-n", "shop", ...line.split(" ")]);
  return { ...run, says: (words) => expect.poll(() => run.output.stderr).toContain(words) };
}

function failure(code, words) {
  return { code, stdout: "", stderr: expect.stringContaining(words) };
}

async function breakableLink() {
  const link = await stopAfterTest(startFaultProxy(server.port));
  return { link, kubeconfig: server.kubeconfig({ server: `https://127.0.0.1:${link.port}` }) };
}

async function allowed(user, rule) {
  await allowWatching(server, user, "shop", { resources: ["configmaps"], ...rule });
  const token = server.tokens[user];
  const path = "/api/v1/namespaces/shop/configmaps?fieldSelector=metadata.name=idle";
  await expect
    .poll(async () => (await server.request("GET", path, undefined, { token })).status)
    .toBe(200);
  return server.kubeconfig({ token });
}

test("a 10 s wait is one list and one watch of that name, and says what it last saw", async () => {
  const kubeconfig = await allowed("counted", { resourceNames: ["idle"] });
  const ended = await wait(`cm/idle ${DONE} --timeout 10s`, kubeconfig).ended;
  expect(ended).toEqual(failure(1, 'within 10 s; last seen: {.metadata.labels.done} is "no"'));

  const requests = (await server.auditEvents())
    .filter(({ user, userAgent }) => user.username === "counted" && userAgent === "watchglass")
    .filter(({ stage }) => stage === "RequestReceived")
    .map(({ verb, requestURI }) => {
      const { pathname, searchParams } = new URL(requestURI, server.url);
      return [verb, pathname, searchParams.get("fieldSelector")];
    });
  expect(requests).toEqual([
    ["get", "/api/v1", null],
    ["list", "/api/v1/namespaces/shop/configmaps", "metadata.name=idle"],
    ["watch", "/api/v1/namespaces/shop/configmaps", "metadata.name=idle"],
  ]);
});

test("a rollout is done only once its generation is observed and every replica is new", async () => {
  const deployments = await deploymentsIn(server, "rolling");
  await deployments.create("web");
  await deployments.setImage("web", "web:2");
  const rollout = wait("deploy/web -n rolling --for condition=available --for rollout");
  await rollout.says(
    "generation 2 has not been observed yet; as of generation 1, Available is True",
  );
  await deployments.report("web", 2, 1);
  await rollout.says("waiting: 1 of 2 updated");
  await deployments.report("web", 2, 2);

  expect(await rollout.ended).toMatchObject({
    code: 0,
    stdout: "deploy/web condition met: 2 of 2 updated, 2 available\n",
  });
});

test("a deletion ends a wait with 3, and is what `delete` waits for", async () => {
  const [doomed, lifetime] = [
    wait(`cm/brief ${DONE} --for create`),
    wait("cm/brief --for create --for delete"),
  ];
  await Promise.all([doomed.says("does not exist"), lifetime.says("does not exist")]);
  await maps.create("brief");
  await maps.remove("brief");
  expect(await doomed.ended).toEqual(failure(3, "deleted: it was deleted"));
  expect(await lifetime.ended).toMatchObject({ code: 0 });
});

test("waits survive a gap that is compacted away, and notice another UID after it", async () => {
  const { link, kubeconfig } = await breakableLink();
  await Promise.all([maps.create("kept"), maps.create("swapped")]);
  const waits = [`cm/kept ${DONE}`, `cm/swapped ${DONE}`, "cm/swapped --for delete"].map((line) =>
    wait(line, kubeconfig),
  );
  await Promise.all(waits.map(({ says }) => says("waiting")));
  link.cut();
  await Promise.all(waits.map(({ says }) => says("retrying")));
  await maps.remove("swapped");
  await maps.create("swapped", { done: "yes" });
  await maps.label("kept", { done: "yes" });
  await server.etcd.compact();
  link.heal();

  expect(await Promise.all(waits.map(({ ended }) => ended))).toMatchObject([
    { code: 0, stderr: expect.stringContaining("HTTP 410") },
    failure(3, "replaced: it was replaced"),
    { code: 0, stdout: expect.stringContaining("it was replaced") },
  ]);
});

test("a wait survives a restart of the API server, which at first forbids everything", async () => {
  await maps.create("lasting");
  const lasting = wait(`cm/lasting ${DONE} --timeout 100s`, await allowed("patient", {}));
  await lasting.says("waiting");
  await server.kill();
  await lasting.says("ECONNREFUSED");
  await server.start();
  await maps.label("lasting", { done: "yes" });
  expect(await lasting.ended).toMatchObject({ code: 0 });
});

test("a timeout with nothing seen gives the last error", async () => {
  const { link, kubeconfig } = await breakableLink();
  link.cut();
  const [timed, once] = ["1s", "0"].map((t) => wait(`cm/idle ${DONE} --timeout ${t}`, kubeconfig));
  expect(await timed.ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/nothing was seen: .*(ECONNRESET|EPIPE|socket)/),
  });
  expect(await once.ended).toEqual(failure(1, "failed: "));
});

test("being refused ends a wait with 4, even where a list is allowed", async () => {
  const kubeconfigs = [
    await allowed("lister", { verbs: ["list"] }),
    server.kubeconfig({ token: server.tokens.stranger }),
    server.kubeconfig({ token: "wrong" }),
  ];
  const ends = await Promise.all(kubeconfigs.map((file) => wait(`cm/idle ${DONE}`, file).ended));
  expect(ends).toEqual([
    failure(4, 'User "lister" cannot watch'),
    failure(4, 'User "stranger" cannot list'),
    failure(4, "HTTP 401"),
  ]);
  expect(ends.map(({ stderr }) => stderr).join()).not.toContain("retrying");
});

test("a credential that expires during a wait is fetched again", async () => {
  const { write: file, kubeconfig } = kubeconfigDir();
  const apiVersion = "client.authentication.k8s.io/v1";
  const issued = (token) =>
    JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token } });
  const args = [file("issued", issued("expired"))];
  const { link } = await breakableLink();
  const cluster = {
    server: `https://127.0.0.1:${link.port}`,
    "certificate-authority": server.caFile,
  };
  const exec = { apiVersion, command: "cat", args, interactiveMode: "Never" };
  link.cut();
  const rotated = wait("cm/idle --for create", kubeconfig(cluster, { exec }));
  // The plugin rests for a second after a run, and the fourth attempt comes later than that.
  await expect.poll(() => link.accepted).toBeGreaterThanOrEqual(3);
  file("issued", issued(server.adminToken));
  link.heal();
  expect(await rotated.ended).toMatchObject({ code: 0 });
});

test("the command can test any field, in the namespace of its context", async () => {
  const secret = { metadata: { name: "login" }, stringData: { password: "a" } };
  await write(server, "POST", "/api/v1/namespaces/shop/secrets", secret);
  const { dir, write: file } = kubeconfigDir();
  file(
    ".kube/config",
    readFileSync(admin, "utf8").replace(/( +)user: lab/, "$&\n$1namespace: shop"),
  );
  const args = ["wait", "secret", "login", "--for=jsonpath={.data.password}=YQ=="];
  expect(await runBin(args, dir).ended).toMatchObject({ code: 0 });
});

test("SIGINT ends a wait with 130", async () => {
  const { child, says, ended } = wait(`cm/idle ${DONE} --timeout=-1s`);
  await says("waiting");
  child.kill("SIGINT");
  expect(await ended).toEqual(failure(130, "cancelled: last seen"));
});

test.each([
  ["Namespace/shop --for jsonpath={.status.phase}=Active --timeout 0", 0, ""],
  [`cm/idle ${DONE} --timeout 0`, 1, "not met when checked"],
  ["cm/nobody --for delete", 0, ""],
  ["cm/nobody --for condition=Ready", 3, "absent: it does not exist"],
  ["widgets/a --for delete", 2, `doesn't have a resource type "widgets"`],
  ["cm/a b --for delete", 2, "is not one RESOURCE/NAME"],
  ["cm/a --for jsonpath={.a[b]}", 2, "it may have fields"],
  ["cm/a --for delete --timeout 30", 2, "--timeout must be"],
  ["cm/a --for delete -n ..", 2, "is not a namespace"],
  ["cm/a --for delete --context nope", 2, 'no context "nope"'],
])("`wait %s` exits %i", async (line, code, words) => {
  expect(await wait(line).ended).toMatchObject({ code, stderr: expect.stringContaining(words) });
});
