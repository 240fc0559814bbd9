import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { step } from "./run.js";
import { announce, Failure, root } from "./script.js";

/** @typedef {Record<string, { version?: string, optional?: boolean } | undefined>} Packages */

const compiling = "Where better-sqlite3 finds no prebuilt binary, it compiles for about 2 minutes.";
const needs = "Compiling better-sqlite3 takes python3, make and a C++ compiler.";

/** Installs the lockfile's packages, unless they are installed and work under this Node. */
export async function ensurePackages() {
  if (!matchesLockfile(root)) {
    announce(`Installing packages. ${compiling}`);
    // NODE_ENV=production would leave out the packages that build the dashboard.
    const install = ["npm", "ci", "--include=dev", "--no-audit"];
    await withProgress(step(`the packages could not be installed. ${needs}`, install));
  }
  if (sqliteLoads()) return;

  announce(`Building better-sqlite3 for Node ${process.version}. ${compiling}`);
  const failure = `better-sqlite3 could not be built. ${needs}`;
  await withProgress(step(failure, ["npm", "rebuild", "better-sqlite3"]));
  if (!sqliteLoads()) {
    throw new Failure("better-sqlite3 does not load. Is npm set to ignore install scripts?");
  }
}

/**
 * npm writes its own record of node_modules last, so an interrupted install does not match.
 * @param {string} dir
 */
export function matchesLockfile(dir) {
  const wanted = readPackages(join(dir, "package-lock.json"));
  const installed = readPackages(join(dir, "node_modules", ".package-lock.json"));
  if (!wanted || !installed) return false;
  return Object.entries(wanted).every(([path, entry]) => {
    if (path === "" || (entry?.optional && !installed[path])) return true;
    return installed[path]?.version === entry?.version && existsSync(join(dir, path));
  });
}

/** @param {string} lockfile */
function readPackages(lockfile) {
  try {
    /** @type {unknown} */
    const lock = JSON.parse(readFileSync(lockfile, "utf8"));
    return /** @type {{ packages?: Packages }} */ (lock).packages;
  } catch {
    return undefined;
  }
}

/** In a process of its own, because an addon built for another Node can crash its loader. */
function sqliteLoads() {
  const open = 'new (require("better-sqlite3"))(":memory:")';
  return spawnSync(process.execPath, ["-e", open], { cwd: root }).status === 0;
}

/**
 * npm is silent while a package compiles.
 * @param {Promise<void>} work
 */
async function withProgress(work) {
  const began = performance.now();
  const timer = setInterval(() => {
    announce(`Still installing (${Math.round((performance.now() - began) / 1000)} s)`);
  }, 20_000);
  await work.finally(() => clearInterval(timer));
}
