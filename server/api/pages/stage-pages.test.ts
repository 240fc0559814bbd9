import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { PLACEHOLDER } from "@/next.config";
import { scratchForTest } from "@/test/scratch-for-test";
import { stagePages } from "./stage-pages";

const font = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));

function build() {
  const root = scratchForTest();
  for (const [file, content] of Object.entries({
    ".next/BUILD_ID": "1",
    ".next/cache/big": "",
    ".next/static/a.js": `"${PLACEHOLDER}/é" + "${PLACEHOLDER}"`,
    "public/a.woff2": font,
  })) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), content);
  }
  return root;
}

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

test("each base path gets its own copy, in which no other byte changes", () => {
  const root = build();
  const [nested, bare] = ["/a/b", ""].map((basePath) => stagePages(basePath, root));
  expect(readFileSync(join(nested, ".next/static/a.js"), "utf8")).toBe('"/a/b/é" + "/a/b"');
  expect(readFileSync(join(bare, ".next/static/a.js"), "utf8")).toBe('"/é" + ""');
  expect(readFileSync(join(nested, "public/a.woff2"))).toEqual(font);
  expect(readdirSync(join(nested, ".next"))).toEqual(["BUILD_ID", "static"]);
});

test("the copy never looks old to a cleaner of temporary files", () => {
  vi.useFakeTimers();
  const dir = stagePages("", build());
  vi.advanceTimersByTime(5 * 3_600_000);
  for (const path of [dir, join(dir, ".next/static/a.js")]) {
    expect(Date.now() - statSync(path).mtimeMs).toBeLessThan(3_600_000);
  }
});

test("it says what to do when there is no build, or nowhere to copy it", () => {
  expect(() => stagePages("", scratchForTest())).toThrow("npm run build");
  const root = build();
  vi.stubEnv("TMPDIR", join(root, "missing"));
  expect(() => stagePages("", root)).toThrow(/ENOENT.*missing.*set TMPDIR/);
});
