import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scratchForTest } from "@/test/scratch-for-test";
import { whenChanged } from "./when-changed.js";

function project() {
  const dir = scratchForTest();
  mkdirSync(join(dir, "src"));
  const write = (path, text = "") => writeFileSync(join(dir, path), text);
  const build = vi.fn(async () => write("out"));
  async function builds(options?) {
    build.mockClear();
    await whenChanged(dir, { inputs: ["src"], output: "out", build }, options);
    return build.mock.calls.length > 0;
  }
  return { write, build, builds, remove: (path) => rmSync(join(dir, path)) };
}

test("it builds again only when a source changes, comes or goes, or the output is gone", async () => {
  const { write, remove, builds } = project();
  for (const change of [
    () => write("src/a.ts"),
    () => write("src/a.ts", "1"),
    () => remove("src/a.ts"),
    () => remove("out"),
  ]) {
    change();
    expect([await builds(), await builds()]).toEqual([true, false]);
  }
  write("src/a.test.ts");
  expect(await builds()).toBe(false);
});

test("a build that did not finish is done again", async () => {
  const { build, builds } = project();
  await builds();
  build.mockRejectedValueOnce(new Error("interrupted"));
  await expect(builds({ force: true })).rejects.toThrow("interrupted");
  expect(await builds()).toBe(true);
});
