import type { Flags } from "./apply-flags";
import { ConfigError, type ConfigProblem } from "../config/config-error";
import { EXPOSED_RULE } from "../config/config-schema";
import { loadConfig } from "./load-config";
import { createLog } from "../util/log";

export async function demoCommand(flags: Flags, signal: AbortSignal): Promise<void> {
  const { server, history } = await loadConfig(flags).catch((error: unknown) => {
    throw error instanceof ConfigError ? new ConfigError(error.problems.map(forDemo)) : error;
  });
  const { runDemo } = await import("@/lab/demo/run-demo");
  signal.throwIfAborted();
  const dataDir = flags.dataDir === undefined ? undefined : history.dir;
  await runDemo({ ...server, dataDir, log: createLog(), signal });
}

/** The demo has no config file in which to set `auth.mode`. */
function forDemo(problem: ConfigProblem): ConfigProblem {
  if (problem.rule !== EXPOSED_RULE) return problem;
  const rule =
    "is not a loopback address, and the demo has no auth.mode to allow that. " +
    "To see it from another machine, leave --host out and forward the port";
  return { ...problem, rule, example: "ssh -L 4680:127.0.0.1:4680 THIS_MACHINE" };
}
