import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { createInterface } from "node:readline";
import { Failure } from "./script.js";

/**
 * @typedef {object} RunOptions
 * @property {Record<string, string | undefined>} [env] Laid over our own environment.
 * @property {(line: string) => void} [onLine] Takes the command's standard output.
 * @property {AbortSignal} [signal] Sends the command SIGTERM.
 */

// The shell becomes the command, and leaves a reaper in their own process group that waits on a
// pipe from us. However we die, the pipe closes, and the command and its children get SIGTERM.
const tether = '(read -r _ <&3; kill -s TERM 0) >/dev/null 2>&1 & exec "$@" 3<&-';
const stopSignals = /** @type {const} */ (["SIGINT", "SIGTERM"]);

/**
 * Runs a command that cannot outlive this process, and passes SIGINT and SIGTERM on to it.
 * `stoppedBy` is the signal that was passed on, if any.
 * @param {string[]} command
 * @param {RunOptions} options
 */
export async function run(command, { env, onLine, signal } = {}) {
  const child = spawn("/bin/sh", ["-c", tether, "watchglass-reaper", ...command], {
    detached: true,
    stdio: ["ignore", onLine ? "pipe" : "inherit", "inherit", "pipe"],
    env: { ...process.env, ...env },
  });
  if (onLine && child.stdout) createInterface(child.stdout).on("line", onLine);
  signal?.addEventListener("abort", () => child.kill("SIGTERM"), { once: true });

  /** @type {NodeJS.Signals | undefined} */
  let stoppedBy;
  const forward = (/** @type {NodeJS.Signals} */ signal) => {
    stoppedBy = signal;
    child.kill(signal);
  };
  for (const signal of stopSignals) process.on(signal, forward);
  child.once("exit", () => child.stdio[3]?.destroy());
  await once(child, "close");
  for (const signal of stopSignals) process.off(signal, forward);

  return { code: child.signalCode ? codeFor(child.signalCode) : (child.exitCode ?? 1), stoppedBy };
}

/**
 * Runs a command that what follows depends on. One that was interrupted has not succeeded, even if
 * it exits 0.
 * @param {string} failure What to say if it fails.
 * @param {string[]} command
 * @param {RunOptions} [options]
 */
export async function step(failure, command, options) {
  const { code, stoppedBy } = await run(command, options);
  if (stoppedBy) throw new Failure("", codeFor(stoppedBy));
  if (code !== 0) throw new Failure(failure, code);
}

/**
 * The exit code that a shell reports for a death by this signal.
 * @param {NodeJS.Signals} signal
 */
function codeFor(signal) {
  return 128 + constants.signals[signal];
}
