import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ensurePackages } from "./ensure-packages.js";
import { run } from "./run.js";
import { Failure, root, script } from "./script.js";

await script(async (args) => {
  // A test runs this file too, and must not have its packages reinstalled under it.
  if (process.env.npm_lifecycle_event === "soak") await ensurePackages();
  // Inside node_modules, so that the bundles find their packages.
  const cache = join(root, "node_modules", ".cache");
  mkdirSync(cache, { recursive: true });
  const outdir = mkdtempSync(join(cache, "watchglass-soak-"));
  try {
    await bundle(outdir);
    const { code } = await run([process.execPath, join(outdir, "main.mjs"), ...args]);
    process.exitCode = code;
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
});

/** @param {string} outdir */
async function bundle(outdir) {
  const { build } = await import("esbuild");
  await build({
    absWorkingDir: root,
    entryPoints: ["soak/main.ts", "soak/server-main.ts"],
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
    target: "node20.19",
    sourcemap: true,
  }).catch(() => {
    throw new Failure("the soak harness did not build");
  });
}
