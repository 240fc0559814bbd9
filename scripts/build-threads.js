import { mkdir, readdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Failure, root } from "./script.js";

/**
 * Bundles each NAME-thread.ts of server/ as dist/NAME-thread.js, where server/util/thread.ts looks
 * for it. Each stands alone, so that the tests and the soak can build them without the rest.
 */
export async function buildThreads() {
  const { build } = await import("esbuild");
  const files = await readdir(join(root, "server"), { recursive: true });
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: files.filter((file) => file.endsWith("-thread.ts")).map((f) => join("server", f)),
    entryNames: "[name]",
    outdir: "dist",
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
    target: "node20.19",
    write: false,
  }).catch(() => {
    throw new Failure("the server's threads did not build");
  });
  await mkdir(join(root, "dist"), { recursive: true });
  for (const { path, contents } of outputFiles) {
    // Another test's server may be loading it just now.
    await writeFile(`${path}.${process.pid}`, contents);
    await rename(`${path}.${process.pid}`, path);
  }
}
