import { chmod, readFile, rm, writeFile } from "node:fs/promises";
import { buildThreads } from "./build-threads.js";
import { bundleKubernetesClient } from "./bundle-kubernetes-client.js";
import { ensurePackages } from "./ensure-packages.js";
import { step } from "./run.js";
import { announce, Failure, root } from "./script.js";
import { whenChanged } from "./when-changed.js";

export const bin = "dist/watchglass.js";

const shared = [
  "lib",
  "next.config.ts",
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "scripts/ensure-build.js",
];

/** @type {import("./when-changed.js").Target[]} */
const targets = [
  {
    inputs: [
      "server",
      "lab",
      "scripts/bundle-kubernetes-client.js",
      "scripts/build-threads.js",
      ...shared,
    ],
    output: bin,
    build: buildServer,
  },
  {
    inputs: [
      "app",
      "components",
      "public",
      "instrumentation-client.ts",
      "postcss.config.mjs",
      ...shared,
    ],
    output: ".next/BUILD_ID",
    build: buildPages,
  },
];

/** Installs and builds what is missing or out of date. With `force`, it builds everything. */
export async function ensureBuild({ force = false } = {}) {
  await ensurePackages();
  for (const target of targets) await whenChanged(root, target, { force });
}

async function buildServer() {
  announce("Building the server");
  const { build } = await import("esbuild");
  await rm("dist", { recursive: true, force: true });
  await build({
    absWorkingDir: root,
    entryPoints: { watchglass: "server/cli/main.ts" },
    outdir: "dist",
    bundle: true,
    packages: "external",
    plugins: [bundleKubernetesClient],
    // Each command loads only its own code.
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    banner: { js: "#!/usr/bin/env node" },
  }).catch(() => {
    throw new Failure("the server did not build");
  });
  await buildThreads();
  await chmod(bin, 0o755);
}

async function buildPages() {
  announce("Building the dashboard");
  await step("the dashboard did not build", ["node_modules/.bin/next", "build"], {
    env: { NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: "production" },
  });
  // Next notes where it built, which means nothing where the package is installed.
  for (const file of [".next/required-server-files.json", ".next/required-server-files.js"]) {
    const text = await readFile(file, "utf8");
    await writeFile(file, text.replaceAll(`"${root}"`, '"."').replaceAll(`"${root}/`, '"./'));
  }
}
