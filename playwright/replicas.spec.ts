import { checkedOverHttp, startBalancer } from "@/lab/balancer";
import { startEtcd } from "@/lab/etcd";
import { ensurePostgres } from "@/lab/install/ensure-postgres";
import { createDatabase, startPostgres } from "@/lab/postgres";
import { Teardown } from "@/lab/teardown";
import { expectAccessible } from "./expect-accessible";
import { expect, link, open, strictTest as test, upstream } from "./fixtures";
import { startWatchglass } from "./start-watchglass";

const teardown = new Teardown();
test.afterAll(() => teardown.run());

test("a page stays open and signed in through a rolling upgrade behind a balancer", async ({
  page,
}) => {
  test.slow();
  await ensurePostgres({ progress: (message) => console.error(message) });
  const [postgres, etcd] = await Promise.all([
    teardown.keep(startPostgres()),
    teardown.keep(startEtcd()),
  ]);
  const token = "a-token-for-this-test-only";
  const config = {
    auth: { mode: "token", token },
    history: { postgres: await createDatabase(postgres.url) },
    etcd: [{ name: "gw", endpoints: [etcd.url] }],
  };
  const replicas = [
    await teardown.keep(startWatchglass(config)),
    await teardown.keep(startWatchglass(config)),
  ];
  const balancer = await teardown.keep(
    startBalancer(replicas.map(({ port }) => checkedOverHttp(port))),
  );
  const url = `http://127.0.0.1:${balancer.port}`;
  expect((await page.request.post(`${url}/api/v1/session`, { data: { token } })).ok()).toBe(true);
  const since = await open(page, `${url}/upstreams`);

  await page.getByRole("button", { name: "2 replicas" }).click();
  const menu = page.getByRole("dialog", { name: "Replicas" });
  const leader = menu.getByRole("listitem").filter({ hasText: "Leads" });
  await expectAccessible(page);

  for (const [index, replica] of replicas.entries()) {
    const before = await leader.innerText();
    await replica.terminate();
    await etcd.put(`/apisix/upstreams/${index}`, upstream(`during-${index}`, []));
    await replica.start();
    await expect(page.getByText(`during-${index}`).first()).toBeVisible();
    await expect(leader).not.toHaveText(before, { useInnerText: true });
    await expect(menu.getByRole("listitem")).toHaveCount(2);
    await expect(link(page)).toHaveText("Live");
  }
  expect(since.reloads).toBe(0);
  await page.screenshot({ path: "/tmp/replicas-wide.png" });
  await page.setViewportSize({ width: 400, height: 500 });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForTimeout(500);
});
