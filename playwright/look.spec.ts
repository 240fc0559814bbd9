import { expectAccessible } from "./expect-accessible";
import { expect, headline, open, test, upstream, views } from "./fixtures";

const longKey = `/apisix/upstreams/${"long".repeat(15)}`;

test.beforeEach(async ({ page, estate }) => {
  await estate.etcd.put(longKey, upstream("a-very-long-name-".repeat(5), [estate.fragile.address]));
  await estate.fragile.kill();
  await open(page, "/");
  await expect(headline(page)).toContainText(`${estate.fragile.address} is down`);
});

test.afterEach(({ estate }) => estate.etcd.delete(longKey));

function details(node: string) {
  return [
    `/upstreams?node=${node}`,
    `/watches?watch=gw&object=${longKey}`,
    "/clusters?cluster=prod",
  ];
}

test("axe finds nothing serious in any view, in either theme", async ({ page, estate }) => {
  test.slow();
  for (const path of ["/?healthy=shown", "/watches", ...details(estate.fragileNode)]) {
    await open(page, path);
    await expectAccessible(page);
  }
});

test("nothing overflows sideways at 400 px", async ({ page, estate }) => {
  await page.setViewportSize({ width: 400, height: 800 });
  for (const path of [...views, ...details(estate.fragileNode), "/watches?watch=gw&tab=changes"]) {
    await open(page, path);
    const overflowing = () =>
      [document.documentElement, ...document.querySelectorAll("main :is(div, section)")]
        .filter(
          (box) =>
            box === document.documentElement || getComputedStyle(box).overflowX !== "visible",
        )
        .filter((box) => box.scrollWidth > box.clientWidth)
        .map((box) => box.outerHTML.slice(0, 120));
    await expect.poll(() => page.evaluate(overflowing), path).toEqual([]);
  }
});
