import { resolve } from "node:path";

export const root = resolve(import.meta.dirname, "..");

/** A failure that is explained in full by its message, with the code to exit with. */
export class Failure extends Error {
  /** @param {string} message */
  constructor(message, exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** @param {string} message */
export function announce(message) {
  console.error(`▸ ${message}`);
}

/**
 * Runs the body of one of package.json's scripts.
 * @param {(args: string[]) => Promise<void>} body
 */
export async function script(body) {
  process.chdir(root);
  if (process.env.npm_lifecycle_event !== undefined) stopWithParent();
  try {
    await body(process.argv.slice(2));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (error.message !== "") console.error(`error: ${error.message}`);
    process.exitCode = error.exitCode;
  }
}

/** npm passes SIGINT and SIGTERM on, but can pass nothing on when it gets SIGKILL. */
function stopWithParent() {
  const parent = process.ppid;
  const timer = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(timer);
    process.kill(process.pid, "SIGTERM");
  }, 250).unref();
}
