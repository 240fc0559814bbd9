import {
  allClear,
  coloured,
  expect,
  goToView,
  headline,
  open,
  paymentsDown,
  region,
  test,
  upstream,
} from "./fixtures";

const node = (name: string, status: string) => ({
  metadata: { name },
  status: { conditions: [{ type: "Ready", status, reason: "KubeletSaysSo" }] },
});

test("a write to etcd appears without a reload, with its diff", async ({ page, estate }) => {
  const since = await open(page, "/watches?watch=gw");
  const details = region(page, "Details");
  const key = "/apisix/routes/written";
  const row = details.getByRole("link", { name: key });

  const revision = await estate.etcd.put(key, JSON.stringify({ uri: "/old", upstream_id: 1 }));
  await expect(row).toContainText(`rev ${revision}`);
  await expect(details.getByRole("definition").first()).toHaveText(revision);

  await row.click();
  await expect(details.getByRole("button", { name: /Added/ })).toBeVisible();
  await estate.etcd.put(key, JSON.stringify({ uri: "/new", upstream_id: 1 }));
  await page.mouse.move(0, 0);
  await details.getByRole("button", { name: /Modified/ }).click();
  await expect(details.getByRole("deletion")).toHaveText('−uri: "/old"');
  await expect(details.getByRole("insertion")).toHaveText('+uri: "/new"');

  await estate.etcd.delete(key);
  await expect(details).toContainText("The watch holds no such object now.");
  expect(since.reloads).toBe(0);
});

test("a dying node appears without a reload, and so does its recovery", async ({
  page,
  estate,
}) => {
  const since = await open(page, "/");
  await expect(headline(page)).toHaveText(allClear);

  await estate.fragile.kill();
  await expect(headline(page)).toHaveText(paymentsDown);
  await expect(region(page, "Recent changes")).toContainText(
    `${estate.fragile.address} is unhealthy`,
  );
  const entry = region(page, "Needs attention").getByRole("link");
  await expect(entry).toContainText(
    /connection refused.*payments, which serves the route \/pay.*Unhealthy.*for \d+ s/,
  );

  await entry.click();
  const details = region(page, "Details");
  await expect(details.getByRole("heading", { level: 2 })).toHaveText(estate.fragile.address);
  await expect(details).toContainText("TCP failures2 of 2");
  await expect(details).toContainText("/pay");

  await estate.fragile.revive();
  await expect(details.locator("header")).toContainText("Healthy");
  await expect(details.locator(".recharts-line")).toBeAttached();
  expect(since.reloads).toBe(0);
});

test("a resync appears without a reload, with its range and what it found", async ({
  page,
  estate,
}) => {
  const { etcd, etcdLink, steady } = estate;
  await etcd.put("/apisix/upstreams/doomed", upstream("doomed", [steady.address]));
  const since = await open(page, "/upstreams");
  await expect(page.getByRole("heading", { name: "doomed" })).toBeVisible();

  etcdLink.cut();
  await expect(page.getByText("Config stale")).toHaveCount(2);
  await goToView(page, "Watches");
  const details = region(page, "Details");
  await details.getByRole("tab", { name: "Resyncs" }).click();
  await expect(details.locator("header")).toContainText("Retrying");
  await expect(details).toContainText("next retry");

  await etcd.delete("/apisix/upstreams/doomed");
  await etcd.put("/apisix/routes/unseen", JSON.stringify({ uri: "/unseen", upstream_id: 1 }));
  const compactedAt = await etcd.compact();
  etcdLink.heal();

  await details.getByRole("button", { name: /Compacted.*1 added, 1 deleted/ }).click();
  await expect(details).toContainText(`Compacted at${compactedAt}`);
  await expect(details.getByRole("insertion").filter({ hasText: '"/unseen"' })).toBeVisible();
  await expect(details.getByRole("deletion").filter({ hasText: '"doomed"' })).toBeVisible();
  await expect(details.locator("[data-mark=resync]")).toHaveCount(1);
  await expect(details.locator("header")).toContainText("Live");
  expect(since.reloads).toBe(0);
});

test("a Kubernetes object shows its conditions as they change", async ({ page, estate }) => {
  await open(page, "/watches?watch=prod/nodes");
  const details = region(page, "Details");

  await estate.apiServer.request("POST", "/api/v1/nodes", node("worker-1", "True"));
  await details.getByRole("link", { name: /worker-1.*Ready/ }).click();
  const conditions = details.getByRole("list", { name: "Conditions" });
  await expect(conditions).toHaveText("ReadyTrueKubeletSaysSo");

  await estate.apiServer.request("PUT", "/api/v1/nodes/worker-1/status", node("worker-1", "False"));
  await expect(conditions).toHaveText("ReadyFalseKubeletSaysSo");
  await estate.apiServer.request("DELETE", "/api/v1/nodes/worker-1");
});

test("a drain appears without a reload, and Ready holds until the server is gone", async ({
  page,
  estate,
}) => {
  await estate.apiServer.request("POST", "/api/v1/nodes", node("worker-2", "True"));
  const since = await open(page, "/clusters?cluster=prod");
  const details = region(page, "Details");
  await expect(details.locator("header")).toContainText("Ready");

  const drained = estate.apiServer.drain();
  await expect(details.locator("header")).toContainText("Draining");
  await expect(details.getByRole("list", { name: "Failed checks of /readyz" })).toHaveText(
    "shutdown failed",
  );
  await expect(details).toContainText("/livez200 passing");
  await expect(details.getByRole("definition").first()).toContainText("True");

  await expect(details).toContainText(/Ready turns False (in \d s|at the next probe)/);
  await expect(details.locator("header")).toContainText("Not ready");
  await expect(details.getByRole("link", { name: /nodes.*Retrying/ })).toBeVisible();
  await drained;

  // What a dead watch holds is only the last known.
  await details.getByRole("link", { name: /nodes/ }).click();
  const objects = details.getByRole("tabpanel");
  await expect(objects.getByRole("link", { name: /worker-2.*Ready/ })).toBeVisible();
  expect(await coloured(objects)).toEqual([]);
  expect(since.reloads).toBe(0);
});
