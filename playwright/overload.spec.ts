import { readFileSync, writeFileSync } from "node:fs";
import { startBackend } from "@/lab/backend";
import { Teardown } from "@/lab/teardown";
import { expect, open, strictTest as test } from "./fixtures";
import { startWatchglass } from "./start-watchglass";

const teardown = new Teardown();
test.afterEach(() => teardown.run());

test("the page says when probes are slowed, blames no node, and stops when they are not", async ({
  page,
}) => {
  const backend = await teardown.keep(startBackend());
  // Each has a path of its own, since identical probes are made once.
  const upstreams = ["a", "b"].map((id) => ({
    id,
    nodes: { [backend.address]: 1 },
    checks: { active: { http_path: `/${id}`, timeout: 10, healthy: { interval: 0.1 } } },
  }));
  const { url, file } = await teardown.keep(startWatchglass({ upstreams, probes: { maxRate: 5 } }));
  await open(page, `${url}/upstreams`);

  const banner = page.getByRole("note").filter({ hasText: "Probes are slowed" });
  await expect(banner).toContainText("probes.maxRate holds them back");
  await expect(banner).toContainText("ask for 20 probes a second and get 5");
  await expect(banner).toContainText("stretched 4× on average, the shortest to about 400 ms");
  await expect(page.getByLabel("Show")).toContainText("Down 0In doubt 0Healthy 2");

  writeFileSync(file, readFileSync(file, "utf8").replace("maxRate: 5", "maxRate: 500"));
  await expect(banner).toBeHidden();
});
