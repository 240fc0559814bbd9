import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, onTestFinished } from "vitest";
import { kubeconfigDir } from "./kubeconfig-dir";

const { bin } = JSON.parse(readFileSync("package.json", "utf8"));

/** Runs the built bin under plain node, in `dir`. */
export function runBin(args, dir = kubeconfigDir().dir) {
  const env = { ...process.env, HOME: dir, KUBECONFIG: "" };
  const child = spawn(process.execPath, [resolve(bin.watchglass), ...args], { cwd: dir, env });
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (chunk) => (output.stdout += chunk));
  child.stderr.on("data", (chunk) => (output.stderr += chunk));
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  async function url() {
    await expect.poll(() => output.stdout + output.stderr).toContain("Watchglass is at");
    return /Watchglass is at ([^"\s]+)/.exec(output.stdout)[1];
  }
  return { child, output, ended, url };
}
