import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";
import { Teardown } from "@/lab/teardown";
import { entry, reported, startControlApi } from "@/test/control-api";
import { expect, headline, open, region, strictTest as test } from "./fixtures";
import { seriousFindings } from "./serious-findings";
import { startWatchglass } from "./start-watchglass";

const teardown = new Teardown();
test.afterEach(() => teardown.run());

async function started<Part extends { stop: () => Promise<void> }>(starting: Promise<Part>) {
  const part = await starting;
  teardown.add(part.stop);
  return part;
}

test("gateways' verdicts stand beside ours, and what is wrong is a finding", async ({ page }) => {
  test.slow();
  const etcd = await started(startEtcd());
  const up = await started(startBackend());
  const dead = await started(startBackend());
  const says = (...verdict: [string?, object?]) => [
    entry("upstreams/1", reported(up.address), reported(dead.address, ...verdict)),
  ];
  const forgetful = await started(startControlApi(says("unhealthy", { tcp_failure: 2 })));
  const idle = await started(startControlApi());

  const active = { timeout: 3, healthy: { interval: 1 }, unhealthy: { interval: 1 } };
  const nodes = { [up.address]: 1, [dead.address]: 1 };
  const put = (path: string, value: object) => etcd.put(`/apisix/${path}`, JSON.stringify(value));
  await put("upstreams/1", { name: "payments", nodes, checks: { active } });
  await put("upstreams/2", { name: "docs", nodes: { [up.address]: 1 } });
  await put("routes/1", { uri: "/pay", upstream_id: 1 });
  await put("routes/2", { uri: "/cart", upstream_id: "<b>cart</b>" });
  const gateways = [forgetful.url, idle.url];
  const { url } = await started(
    startWatchglass({ etcd: [{ name: "gw", endpoints: [`127.0.0.1:${etcd.port}`], gateways }] }),
  );
  await dead.kill();

  await open(page, `${url}/upstreams?node=gw/upstreams/1@${dead.address}`);
  const verdictOf = ({ address }: { address: string }) =>
    page
      .getByRole("list", { name: "Gateway verdicts" })
      .getByRole("listitem")
      .filter({ hasText: address });
  await expect(verdictOf(forgetful)).toContainText("UnhealthyTCP failures: 2");
  await expect(verdictOf(idle)).toContainText("Not checking yet");
  await expect(region(page, "Upstreams")).toContainText("No checks");

  forgetful.reply = says();
  await idle.stop();
  await expect(verdictOf(idle)).toContainText("Gateway unreachable");
  await expect(region(page, "Details")).toContainText(`forgot that ${dead.address} was down`);
  await expect(region(page, "Details")).toContainText("kept sending traffic");
  expect(await seriousFindings(page)).toEqual([]);

  await page.getByRole("link", { name: /^3 findings/ }).click();
  await expect(page.getByRole("list", { name: "Findings" }).getByRole("listitem")).toContainText([
    "Down and in use",
    "upstream_id names upstreams/<b>cart</b>, which does not exist./apisix/routes/2",
    "State forgotten",
  ]);
  await page.emulateMedia({ colorScheme: "dark", reducedMotion: "reduce" });
  await page.setViewportSize({ width: 400, height: 800 });
  expect(await region(page, "Details").evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(
    0,
  );
  expect(await seriousFindings(page)).toEqual([]);

  await open(page, url);
  await expect(headline(page)).toContainText("A gateway is using the dead node");
  await expect(region(page, "Needs attention")).not.toContainText("Unhealthy");
  await expect(region(page, "Recent changes")).toContainText("has a finding: state forgotten");

  await dead.revive();
  await expect(region(page, "Needs attention")).not.toContainText("Down and in use");
});
