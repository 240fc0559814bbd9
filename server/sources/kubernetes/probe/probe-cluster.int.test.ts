import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { ownApiServer } from "@/test/api-servers";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { runClusterProbe } from "@/test/run-cluster-probe";
import { createAuthority } from "@/lab/certificates";

const SHUTDOWN_DELAY_S = 8;
const failureThreshold = 2000;
let server;

beforeAll(async () => {
  server = await ownApiServer({
    shutdownDelaySeconds: SHUTDOWN_DELAY_S,
    users: ["nobody"],
  });
});
afterAll(() => server?.stop());

const ready = { observed: "ready", ready: "True" };

test("a wrong token is unauthorized with Ready Unknown, and a rotated one is picked up", async () => {
  const files = kubeconfigDir();
  files.write("token", "wrong");
  const cluster = { server: server.url, "certificate-authority": server.caFile };
  const probe = runClusterProbe(files.kubeconfig(cluster, { tokenFile: "token" }), {
    interval: 200,
  });
  await expect
    .poll(probe.cluster)
    .toMatchObject({ observed: "unauthorized", ready: "Unknown", readyz: { status: 401 } });

  // The health paths need no permissions.
  files.write("token", `${server.tokens.nobody}\n`);
  await expect.poll(probe.cluster).toMatchObject(ready);
  expect(JSON.stringify(probe.reporter.events)).not.toContain(server.tokens.nobody);
});

test("a certificate that we do not trust is Unknown, and never False", async () => {
  const stranger = btoa((await createAuthority()).cert);
  const cluster = { server: server.url, "certificate-authority-data": stranger };
  const probe = runClusterProbe(kubeconfigDir().kubeconfig(cluster), { interval: 200 });
  await expect.poll(() => probe.cluster().reason).toContain("certificate is not trusted");
  expect(probe.cluster()).toMatchObject({ observed: "unreachable", ready: "Unknown" });
});

test("a frozen etcd is not ready, with the failed checks by name", async () => {
  const probe = runClusterProbe(server.kubeconfig(), { interval: 200, timeout: 20_000 });
  await expect.poll(probe.cluster).toMatchObject(ready);
  server.etcd.freeze();
  onTestFinished(server.etcd.thaw);
  await expect.poll(probe.cluster).toMatchObject({
    observed: "notReady",
    ready: "False",
    failedChecks: ["etcd", "etcd-readiness"],
    reason: "failing checks: etcd, etcd-readiness",
    livez: { status: 500, failedChecks: ["etcd"] },
  });
  server.etcd.thaw();
  await expect.poll(probe.cluster).toMatchObject(ready);
});

test("false offline: Ready stays True while an API server drains, and turns False once it is gone", async () => {
  await server.start();
  const probe = runClusterProbe(server.kubeconfig(), { interval: 200, failureThreshold });
  await expect.poll(probe.cluster).toMatchObject(ready);
  const signalledAt = Date.now();
  const gone = server.drain();
  await expect.poll(probe.cluster).toMatchObject({
    observed: "draining",
    ready: "True",
    failedChecks: ["shutdown"],
    livez: { status: 200 },
  });

  // What the verdict rests on. A Kubernetes release that changes any of it fails here.
  const paths = ["/readyz", "/livez", "/healthz", "/readyz?exclude=shutdown", "/api/v1/namespaces"];
  const [readyz, livez, healthz, excluded, ordinary] = await Promise.all(
    paths.map((path) => server.request("GET", path)),
  );
  expect(readyz.status).toBe(500);
  expect(readyz.body.match(/^\[-\].*/gm)).toEqual(["[-]shutdown failed: reason withheld"]);
  expect(readyz.body).toMatch(/\nreadyz check failed\s*$/);
  expect([livez, healthz, excluded]).toEqual(Array(3).fill({ status: 200, body: "ok" }));
  expect(ordinary.status).toBe(200);

  await gone;
  await expect
    .poll(probe.cluster)
    .toMatchObject({ observed: "unreachable", ready: "False", reason: "connection refused" });
  const verdicts = probe.verdicts().filter(({ at }) => Date.parse(at) >= signalledAt);
  const timeOf = (matches) => Date.parse(verdicts.find(matches).at);
  const drainingAt = timeOf(({ observed }) => observed === "draining");
  const failingAt = timeOf(({ pending }) => pending?.to === "False");
  const falseAt = timeOf(({ ready }) => ready !== "True");
  expect(failingAt - drainingAt).toBeGreaterThan(failureThreshold);
  expect(failingAt - signalledAt).toBeGreaterThanOrEqual(SHUTDOWN_DELAY_S * 1000);
  // Event times are whole milliseconds, taken just after the threshold's own clock.
  expect(falseAt - failingAt).toBeGreaterThan(failureThreshold - 100);
});
