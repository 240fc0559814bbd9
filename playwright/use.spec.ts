import { expect, goToView, headline, open, region, test, upstream } from "./fixtures";
import { startWatchglass } from "./start-watchglass";

test("a pasted link shows the same filter, selection, theme and time zone", async ({
  page,
  estate,
}) => {
  await open(page, "/upstreams");
  await page.getByRole("radio", { name: "Dark" }).click();
  await page.getByRole("radio", { name: "UTC" }).click();
  await page.getByRole("radio", { name: /^Healthy/ }).click();
  await page.getByRole("searchbox").fill(estate.fragile.address);
  await expect(region(page, "Upstreams").getByRole("link")).toHaveCount(1);
  await region(page, "Upstreams").getByRole("link").click();

  await open(page, page.url());
  await expect(page.getByRole("searchbox")).toHaveValue(estate.fragile.address);
  await expect(page.getByRole("radio", { name: /^Healthy/ })).toBeChecked();
  await expect(region(page, "Details").getByRole("heading", { level: 2 })).toHaveText(
    estate.fragile.address,
  );

  const time = region(page, "Details").getByRole("time").first();
  const at = Date.parse((await time.getAttribute("datetime")) ?? "");
  const clock = (offsetMinutes: number) =>
    new Date(at + offsetMinutes * 60_000).toISOString().slice(11, 19);
  await expect(time).toContainText(clock(0));
  await page.getByRole("radio", { name: "Local" }).click();
  await expect(time).toContainText(clock(330));

  await goToView(page, "Clusters");
  await expect(page).toHaveURL("/clusters?theme=dark");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(10, 11, 13)");
});

test("the theme follows the system unless the URL names one", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await open(page, "/?theme=nonsense");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(10, 11, 13)");
  await page.getByRole("radio", { name: "Light" }).click();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(247, 247, 248)");
});

test("a node can be found, opened and closed with the keyboard alone", async ({ page, estate }) => {
  await open(page, "/upstreams");
  const rows = region(page, "Upstreams").getByRole("link");
  await page.keyboard.press("j");
  await page.keyboard.press("ArrowDown");
  await expect(rows.nth(1)).toBeFocused();

  await page.keyboard.press("/");
  await page.keyboard.type(`/pay :${estate.fragile.port}`);
  await expect(rows).toHaveCount(1);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(region(page, "Details")).toContainText(estate.fragile.address);
  await page.keyboard.press("Escape");
  await expect(region(page, "Details")).toBeHidden();

  await page.keyboard.press("/");
  await page.keyboard.press("Escape");
  await expect(rows).toHaveCount(2);
});

test("a route with no upstream is found by its URI, host, id or name", async ({ page, estate }) => {
  const key = "/apisix/routes/77";
  const put = (uri: string) => {
    const plugins = { redirect: { uri: "/new" } };
    return estate.etcd.put(key, JSON.stringify({ name: "moved", uri, host: "old.test", plugins }));
  };
  await put("/legacy");
  await open(page, "/");
  const found = page.getByRole("list", { name: "Routes" }).getByRole("link");
  for (const word of ["/legacy", "old.test", "gw/routes/77", "MOVED"]) {
    await page.getByRole("searchbox").fill(`${word} nowhere`);
    await expect(page.getByText("No name matches")).toBeVisible();
    await page.getByRole("searchbox").fill(word);
    await expect(found).toHaveText([/^moved route of gw/]);
    await expect(page.getByText("No name matches")).toBeHidden();
  }

  await open(page, "/upstreams?q=/legacy");
  await expect(found).toHaveCount(1);
  await put("/renamed");
  await expect(page.getByText("No node matches")).toBeVisible();
  await estate.etcd.delete(key);
});

test("a long list is fetched as it is scrolled, and says what it lacks with the server gone", async ({
  page,
}) => {
  const nodes = Object.fromEntries(
    Array.from({ length: 900 }, (_, n) => [`127.0.0.1:${n + 1}`, 1]),
  );
  const server = await startWatchglass({ upstreams: [{ id: "long", nodes }] });
  try {
    const row = (port: number) =>
      region(page, "Upstreams").getByText(`127.0.0.1:${port}`, { exact: true });
    await open(page, `${server.url}/upstreams?node=static/long@127.0.0.1:600`);
    await expect(row(600)).toBeInViewport();
    await page.keyboard.press("Escape");
    await row(600).hover();
    await page.mouse.wheel(0, 50_000);
    await expect(row(900)).toBeInViewport();

    await server.kill();
    await expect(page.getByText(/^Only rows \d+ to 901 were loaded/)).toBeVisible();
    await page.getByRole("searchbox").fill(":17");
    await expect(region(page, "Upstreams")).toContainText("this list cannot be shown");
    await expect(region(page, "Upstreams").getByRole("link")).toHaveCount(0);
  } finally {
    await server.stop();
  }
});

test("rows stay put under the pointer, and say how many are waiting", async ({ page, estate }) => {
  const write = (id: string) =>
    estate.etcd.put(`/apisix/routes/${id}`, JSON.stringify({ uri: `/${id}`, upstream_id: 1 }));
  await open(page, "/watches?watch=gw&tab=changes");
  const top = page.getByRole("tabpanel").getByRole("button").first();
  await write("first");
  await expect(top).toContainText("/apisix/routes/first");

  await top.hover();
  await write("second");
  await expect(page.getByText("1 new, held while you point")).toBeVisible();
  await expect(top).toContainText("/apisix/routes/first");
  await page.mouse.move(0, 0);
  await expect(top).toContainText("/apisix/routes/second");
});

test("markup in a name stays text in every view", async ({ page, estate }) => {
  const name = '<img src=x onerror="throw 1"><b>bold</b>';
  const key = "/apisix/upstreams/<i>&x=#";
  await estate.etcd.put(key, upstream(name, [estate.steady.address]));
  const markup = page.locator("main").locator("img, b, i");

  await open(page, "/");
  await region(page, "Timeline").getByRole("link", { name }).click();
  await expect(page.getByRole("heading", { name })).toBeVisible();
  await region(page, "Upstreams").getByRole("link").click();
  await expect(region(page, "Details")).toContainText(name);
  await expect(markup).toHaveCount(0);

  await goToView(page, "Watches");
  await page.getByRole("link", { name: key }).click();
  await expect(page.getByRole("tabpanel")).toContainText(JSON.stringify(name));
  await expect(markup).toHaveCount(0);
  await estate.etcd.delete(key);
});

test("an idle page makes no HTTP request while it stays current", async ({ page, estate }) => {
  await open(page, "/watches?watch=gw");
  await page.waitForLoadState("networkidle");
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));

  await estate.etcd.put("/apisix/routes/idle", JSON.stringify({ uri: "/idle", upstream_id: 1 }));
  await expect(page.getByRole("link", { name: "/apisix/routes/idle" })).toBeVisible();
  await expect(region(page, "Details")).toContainText(/Last change[5-9] s ago/);
  expect(requests).toEqual([]);
});

test("with no sources, each view says what would fill it", async ({ page }) => {
  const empty = await startWatchglass({});
  try {
    const keys = {
      "/": "etcd:",
      "/upstreams": "upstreams:",
      "/watches": "endpoints:",
      "/clusters": "kubeconfig:",
    };
    for (const [view, key] of Object.entries(keys)) {
      await open(page, empty.url + view);
      await expect(page.getByRole("figure")).toContainText(key);
    }
    await open(page, `${empty.url}/timeline`);
    await expect(page.getByText("No trouble was recorded in this range")).toBeVisible();
    await open(page, `${empty.url}/incidents`);
    await expect(page.getByText("No incidents yet")).toBeVisible();
    await expect(page.getByText("This is a demo.")).toBeHidden();
  } finally {
    await empty.stop();
  }
});

test("a link to something that does not exist says so", async ({ page }) => {
  await open(page, "/watches?watch=gone");
  await expect(region(page, "Details")).toContainText("There is no watch gone");
  await open(page, "/?q=nothing-is-called-this");
  await page.getByRole("button", { name: "Clear the filter" }).click();
  await expect(page.getByRole("searchbox")).toHaveValue("");

  expect((await page.goto("/upstreams/nowhere"))?.status()).toBe(404);
  await expect(headline(page)).toHaveText("There is no such page");
});
