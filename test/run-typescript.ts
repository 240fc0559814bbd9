import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { onTestFinished } from "vitest";
import { scratchForTest } from "./scratch-for-test";

const root = resolve(import.meta.dirname, "..");

/** Runs a program in a process of its own, and waits for its first output. */
export async function runTypeScript(contents, env) {
  const dir = scratchForTest();
  const outfile = join(dir, "program.mjs");
  symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
  await build({
    stdin: { contents, resolveDir: root, loader: "ts" },
    absWorkingDir: root,
    outfile,
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
  });
  const child = spawn(process.execPath, [outfile], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  return child;
}
