import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/**
 * @typedef {object} Target
 * @property {string[]} inputs Files and folders. Tests in them do not count.
 * @property {string} output A file that the build leaves.
 * @property {() => Promise<void>} build
 */

/**
 * Builds a target, unless its last build ran to the end on the same inputs.
 * @param {string} dir What the target's paths are relative to.
 * @param {Target} target
 */
export async function whenChanged(dir, { inputs, output, build }, { force = false } = {}) {
  const stamp = resolve(dir, dirname(output), ".inputs-sha256");
  const wanted = fingerprint(dir, inputs);
  const built = existsSync(resolve(dir, output)) && existsSync(stamp);
  if (!force && built && readFileSync(stamp, "utf8") === wanted) return;

  rmSync(stamp, { force: true });
  await build();
  writeFileSync(stamp, wanted);
}

/**
 * @param {string} dir
 * @param {string[]} inputs
 */
function fingerprint(dir, inputs) {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap((input) => filesUnder(dir, input))) {
    hash.update(`\0${file}\0`).update(readFileSync(join(dir, file)));
  }
  return hash.digest("hex");
}

/**
 * @param {string} dir
 * @param {string} path
 * @returns {string[]}
 */
function filesUnder(dir, path) {
  const found = statSync(join(dir, path), { throwIfNoEntry: false });
  if (!found || /\.test\.\w+$/.test(path)) return [];
  if (!found.isDirectory()) return [path];
  const names = readdirSync(join(dir, path)).sort();
  return names.flatMap((name) => filesUnder(dir, join(path, name)));
}
