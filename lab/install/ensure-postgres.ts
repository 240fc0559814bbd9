import { existsSync, readdirSync, realpathSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { binaryCache, findOnPath, type Environment } from "../binaries";
import { condaTools, createPrefix } from "./conda";
import type { EnsureOptions } from "./ensure-binaries";

const DEBIAN = "/usr/lib/postgresql";
const PACKAGE = "postgresql>=14";

/** Root runs it as another user, to whom root's own cache is closed. */
const cached = (env: Environment) =>
  process.getuid?.() === 0
    ? "/var/cache/watchglass/postgresql"
    : join(binaryCache(env), "..", "postgresql");

/** The folder with `initdb` and `postgres`: on PATH, where Debian keeps them, or in the cache. */
export function findPostgres(env: Environment = process.env): string | undefined {
  const onPath = findOnPath("initdb", env);
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).filter((name) => +name >= 14) : [];
  return [
    ...(onPath ? [dirname(realpathSync(onPath))] : []),
    ...versions.map((version) => join(DEBIAN, version, "bin")),
    ...(existsSync(join(cached(env), "installed")) ? [join(cached(env), "env", "bin")] : []),
  ].find((dir) => ["initdb", "postgres"].every((name) => existsSync(join(dir, name))));
}

/**
 * Installs PostgreSQL from conda-forge into the cache, unless it can be found. It is many files that
 * know their own place, so it is made where it stays, and marked once it is whole.
 */
export async function ensurePostgres(options: Omit<EnsureOptions, "installers">): Promise<void> {
  const { progress, env = process.env, signal = new AbortController().signal } = options;
  if (findPostgres(env)) return;
  const [conda] = condaTools(env);
  if (!conda) {
    throw new Error(
      "PostgreSQL 14 or later is needed: install it (`apt-get install postgresql`), or install micromamba",
    );
  }
  const home = cached(env);
  progress(`Installing PostgreSQL into ${home}, from conda-forge. It can take a minute.`);
  await rm(home, { recursive: true, force: true });
  await mkdir(home, { recursive: true });
  await createPrefix(conda.binary, home, [PACKAGE], signal);
  await writeFile(join(home, "installed"), "");
}
