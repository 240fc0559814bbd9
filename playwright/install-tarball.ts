import { execFile } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

const run = promisify(execFile);
export const checkout = resolve(import.meta.dirname, "..");
const ADDON = "node_modules/better-sqlite3/build/Release/better_sqlite3.node";
/** The project's own. socket.io would accept it, and Watchglass must not run on it. */
export const OTHER_ENGINE_IO = "6.6.4";

/**
 * Packs the present build and installs it in `project`. Install scripts are off, since
 * better-sqlite3's would compile for minutes: the checkout's addon is copied in its place.
 */
export async function installTarball(project: string) {
  // Under `npm test` these describe the checkout, and the install must not take them for its own.
  const env = { ...process.env, npm_config_local_prefix: undefined, INIT_CWD: undefined };
  const npm = (cwd: string, ...args: string[]) =>
    run("npm", [...args, "--ignore-scripts", "--no-audit", "--no-fund"], { cwd, env });

  const packed = await npm(checkout, "pack", "--silent", "--pack-destination", project);
  const tarball = join(project, packed.stdout.trim().split("\n").at(-1) ?? "");
  const manifest = { dependencies: { "engine.io": OTHER_ENGINE_IO } };
  writeFileSync(join(project, "package.json"), JSON.stringify(manifest));
  await npm(project, "install", "--prefer-offline", "--omit=optional", tarball);
  cpSync(join(checkout, ADDON), join(project, ADDON));
  return tarball;
}
