import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packages } from "@/package-lock.json";
import { dependencies } from "@/package.json";
import { scratchForTest } from "@/test/scratch-for-test";
import { matchesLockfile } from "./ensure-packages.js";

const a = (version) => ({ "node_modules/a": { version } });
const otherPlatform = { "node_modules/b": { version: "1.0.0", optional: true } };

test.each([
  ["is complete", a("1.0.0"), "a", true],
  ["was interrupted", undefined, "a", false],
  ["is of an older lockfile", a("0.9.0"), "a", false],
  ["left a package out", {}, "a", false],
  ["has lost a folder", a("1.0.0"), "other", false],
])("it can tell when an install %s", (_, recorded, folder, matches) => {
  const dir = scratchForTest();
  const write = (file, packages) => writeFileSync(join(dir, file), JSON.stringify({ packages }));
  mkdirSync(join(dir, "node_modules", folder), { recursive: true });
  write("package-lock.json", { "": { version: "0.1.0" }, ...a("1.0.0"), ...otherPlatform });
  if (recorded) write("node_modules/.package-lock.json", recorded);
  expect(matchesLockfile(dir)).toBe(matches);
});

test("each dependency is pinned to the lockfile's version, since users install without it", () => {
  const locked = Object.keys(dependencies).map((name) => [
    name,
    packages[`node_modules/${name}`].version,
  ]);
  expect(dependencies).toEqual(Object.fromEntries(locked));
});
