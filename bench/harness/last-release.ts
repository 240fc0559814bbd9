import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { binaryCache } from "@/lab/binaries";
import { packageRoot } from "@/server/util/folders";

const run = promisify(execFile);
const COMMIT = "fdc3383";

let ready: Promise<string> | undefined;

/**
 * The bin of the last release, built from the git history. It is given this checkout's packages and
 * pages, which saves minutes: so measure its server by it, and never its pages.
 */
export function lastRelease(): Promise<string> {
  return (ready ??= prepare());
}

async function prepare(): Promise<string> {
  const root = packageRoot();
  // One for each checkout, since it links to that.
  const name = `${COMMIT}${root.replaceAll("/", "-")}`;
  const home = join(binaryCache(process.env), "..", "releases", name);
  if (!existsSync(home)) await buildInto(home, root);
  return join(home, "dist", "watchglass.js");
}

async function buildInto(home: string, root: string): Promise<void> {
  await mkdir(dirname(home), { recursive: true });
  const dir = await mkdtemp(`${home}-`);
  try {
    const archive = join(dir, "source.tar");
    const parts = ["server", "lib", "public", "next.config.ts", "package.json", "tsconfig.json"];
    await run("git", ["archive", "--output", archive, COMMIT, ...parts], { cwd: root }).catch(
      (cause: unknown) => {
        throw new Error(`the git history lacks ${COMMIT}: run \`git fetch --unshallow\``, {
          cause,
        });
      },
    );
    await run("tar", ["-xf", archive], { cwd: dir });
    for (const each of ["node_modules", ".next"]) await symlink(join(root, each), join(dir, each));
    await build({
      absWorkingDir: dir,
      entryPoints: { watchglass: "server/cli/main.ts" },
      outdir: "dist",
      bundle: true,
      packages: "external",
      splitting: true,
      format: "esm",
      platform: "node",
      target: "node20.19",
    });
    await rename(dir, home);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
