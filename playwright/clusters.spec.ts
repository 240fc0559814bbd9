import { readFileSync, writeFileSync } from "node:fs";
import { stringify } from "yaml";
import { startApiServer, type LabApiServer } from "@/lab/api-server";
import { startEtcd } from "@/lab/etcd";
import { startFaultProxy, type FaultProxy } from "@/lab/fault-proxy";
import { Teardown } from "@/lab/teardown";
import { expectAccessible } from "./expect-accessible";
import { expect, goToView, headline, open, region, strictTest as test } from "./fixtures";
import { startWatchglass } from "./start-watchglass";

const members = "/apis/cluster.karmada.io/v1alpha1/clusters";
const teardown = new Teardown();
let server: LabApiServer;
let hubLink: FaultProxy;
let watchglass: Awaited<ReturnType<typeof startWatchglass>>;

/** A CRD is served a moment after it is made, so a write is repeated until it is taken. */
function create(path: string, body: object) {
  return expect.poll(async () => (await server.request("POST", path, body)).status).toBe(201);
}

function member(name: string, spec: object, ready: object) {
  return create(members, {
    apiVersion: "cluster.karmada.io/v1alpha1",
    kind: "Cluster",
    metadata: { name, labels: { team: name } },
    spec,
    status: {
      kubernetesVersion: "v1.34.1",
      nodeSummary: { totalNum: 12, readyNum: 12 },
      conditions: [{ type: "Ready", lastTransitionTime: new Date().toISOString(), ...ready }],
    },
  });
}

async function fillHub() {
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  await create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: "clusters.cluster.karmada.io" },
    spec: {
      group: "cluster.karmada.io",
      scope: "Cluster",
      names: { kind: "Cluster", plural: "clusters" },
      versions: [{ name: "v1alpha1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  });
  const secretRef = { namespace: "default", name: "eu" };
  const stringData = { token: server.adminToken, caBundle: server.authority.cert };
  await create("/api/v1/namespaces/default/secrets", { metadata: secretRef, stringData });
  const taints = [{ key: "cluster.karmada.io/not-ready", effect: "NoSchedule" }];
  await member(
    "eu",
    { syncMode: "Push", apiEndpoint: server.url, secretRef, taints },
    { status: "False", reason: "ClusterNotReachable", message: "cluster is not reachable" },
  );
  await member("edge", { syncMode: "Pull" }, { status: "True", reason: "ClusterReady" });
  for (const [name, status] of Object.entries({ "worker-1": "True", "worker-2": "False" })) {
    const conditions = [{ type: "Ready", status }];
    await create("/api/v1/nodes", { metadata: { name }, status: { conditions } });
  }
}

// One API server plays the hub, behind a link that can be cut, and its member.
test.beforeAll(async () => {
  const etcd = await startEtcd();
  teardown.add(etcd.stop);
  server = await startApiServer({ etcd });
  teardown.add(server.stop);
  hubLink = await startFaultProxy(server.port);
  teardown.add(hubLink.stop);
  await fillHub();
  const kubeconfig = server.kubeconfig({ server: `https://127.0.0.1:${hubLink.port}` });
  const hub = {
    name: "hub",
    kubeconfig,
    karmada: true,
    labelsFrom: ["team"],
    probe: { interval: "500ms" },
  };
  watchglass = await startWatchglass({ clusters: [{ ...hub, watch: [{ resource: "nodes" }] }] });
  teardown.add(watchglass.stop);
});
test.afterAll(() => teardown.run());

test("the Overview shows what Ready hides", async ({ page }) => {
  await open(page, watchglass.url);
  await expect(headline(page)).toContainText("node worker-2 of hub is not ready");
  await expect(headline(page)).toContainText("hub/eu is disputed by Karmada");
  await expect(page.getByText("Ready is False").first()).toBeVisible();
  await expect(page.getByRole("link", { name: /^Clusters.*of 3/ })).toContainText(/2\s*of 3 ready/);
});

test("the fleet is a table, worst first, that labels filter and group in every view", async ({
  page,
}) => {
  await open(page, `${watchglass.url}/clusters`);
  const rows = region(page, "Clusters").locator("[data-row]");
  await expect(rows).toHaveText([/^hub/, /^hub/, /^hub\/edge/]);
  const hub = rows.filter({ has: page.getByText("hub", { exact: true }) });
  await expect(hub).toContainText("Nodes: 1 of 2 ready");
  await expect(hub).toContainText(/Version: v1\.\d+/);
  await expect(hub).toContainText(/Certificate: .* ends on/);
  await expect(region(page, "Details")).toHaveCount(0);

  await page.getByRole("button", { name: "Filter and group" }).click();
  await page.getByLabel("Group by team").check();
  await expect(region(page, "Clusters").getByText("No team")).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("group", { name: "team" }).getByRole("button", { name: "edge" }).click();
  await page.keyboard.press("Escape");
  await expect(rows).toHaveText([/^hub\/edge/]);
  await expect(region(page, "Labels")).toContainText("outside this filter");

  await goToView(page, "Report");
  await expect(region(page, "Availability").getByRole("rowheader")).toHaveText([
    "team=edge",
    /^hub\/edge/,
  ]);
  await goToView(page, "Timeline");
  await expect(region(page, "Lanes").getByRole("list", { name: "Clusters" })).toHaveText(
    /^hub\/edge/,
  );
  await expect(region(page, "Lanes")).not.toContainText("hub/eu");
  await page.getByRole("button", { name: "Remove team=edge" }).click();
  await expect(region(page, "Lanes")).toContainText("hub/eu");
});

test("a member without credentials shows Karmada's verdict alone", async ({ page }) => {
  await open(page, `${watchglass.url}/clusters?cluster=hub/edge`);
  const details = region(page, "Details");
  await expect(details).toContainText("Ready per Karmada");
  await expect(details).toContainText("not probed");
  await expect(details).not.toContainText("Last probe");
});

test("Karmada's verdict stands beside ours, and goes stale with its hub", async ({ page }) => {
  await open(page, `${watchglass.url}/clusters?cluster=hub/eu`);
  const details = region(page, "Details");
  await expect(details).toContainText("Karmada says not reachable; the API server is ready");
  await expect(details.getByRole("list", { name: "Taints" })).toContainText("not-ready:NoSchedule");
  await expectAccessible(page);

  hubLink.cut();
  await expect(details).toContainText("only what Karmada last said");
  await expect(details).not.toContainText("Karmada says not reachable");
  await details.getByRole("link", { name: "hub" }).click();
  await expect(details).toContainText("Nodes, last known");
  await expect(details).toContainText("2 watches are not live");
  hubLink.heal();
});

test("a bad config raises a banner, until it is mended", async ({ page }) => {
  await open(page, `${watchglass.url}/clusters`);
  const good = readFileSync(watchglass.file, "utf8");
  const banner = page.getByRole("alert").filter({ hasText: "config was not reloaded" });
  writeFileSync(watchglass.file, stringify({ histroy: {} }) + good);
  await expect(banner).toContainText("watchglass.yaml:1: histroy: is not a known key");
  await expectAccessible(page);
  writeFileSync(watchglass.file, good);
  await expect(banner).toHaveCount(0);
});
