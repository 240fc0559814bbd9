import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { bundleKubernetesClient } from "./bundle-kubernetes-client.js";
import { run } from "./run.js";
import { Failure, root } from "./script.js";

/**
 * Bundles TypeScript entry points side by side, as NAME.mjs, and runs the one named `main`.
 * @param {string[]} entryPoints
 * @param {string[]} args
 */
export async function runBundled(entryPoints, args) {
  const { build } = await import("esbuild");
  // Inside node_modules, so that the bundles find their packages.
  const cache = join(root, "node_modules", ".cache");
  mkdirSync(cache, { recursive: true });
  const outdir = mkdtempSync(join(cache, "watchglass-bundle-"));
  try {
    await build({
      absWorkingDir: root,
      entryPoints,
      entryNames: "[name]",
      outdir,
      outExtension: { ".js": ".mjs" },
      bundle: true,
      packages: "external",
      plugins: [bundleKubernetesClient],
      format: "esm",
      platform: "node",
      target: "node20.19",
      sourcemap: true,
    }).catch(() => {
      throw new Failure(`${entryPoints.join(" and ")} did not build`);
    });
    const { code } = await run([process.execPath, join(outdir, "main.mjs"), ...args]);
    process.exitCode = code;
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}
