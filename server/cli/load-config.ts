import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { applyFlags, type Flags } from "./apply-flags";
import type { Config } from "../config/config";
import { ConfigError, type ConfigProblem } from "../config/config-error";
import { valueAt, type DataPath } from "../config/data-path";
import { exampleFor } from "../config/example-for";
import { parseConfig } from "../config/parse-config";
import { resolvePath, type Surroundings } from "../config/paths";
import { readConfigFile, type ConfigFile } from "../config/read-config-file";

const NO_FILE: ConfigFile = { data: {}, problems: [], locate: (problem) => problem };

/** A file is blank after a failed `render > file`, far more often than by intent. */
const BLANK: ConfigProblem = {
  path: [],
  rule: "is empty. To stop watching everything, write {} in it",
  example: "{}",
};
const isBlank = (data: unknown) => data === null || data === undefined;

/**
 * Reads `flags.config`, if any, and lays the other flags over it. With `running`, the result must
 * also be fit to replace that config. Throws a `ConfigError`.
 */
export async function loadConfig(
  flags: Flags,
  cwd: Surroundings = { dir: process.cwd(), env: process.env },
  running?: Config,
): Promise<Config> {
  const path = flags.config === undefined ? undefined : resolvePath(flags.config, cwd);
  const file = path === undefined ? NO_FILE : readConfigFile(path, cwd.env);
  const overlay = await applyFlags(file.data, flags, cwd);
  // A variable that is not set does not matter where a flag has replaced the value.
  const known = file.problems.filter((problem) => !overlay.blame(problem));
  const problems = [...overlay.problems, ...known];

  try {
    const dir = path === undefined ? cwd.dir : dirname(path);
    const config = parseConfig(overlay.data, { dir, env: cwd.env });
    if (running && path !== undefined && isBlank(file.data))
      problems.push({ ...BLANK, file: path });
    else if (running) problems.push(...needsRestart(running, config).map(file.locate));
    if (problems.length === 0) return config;
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const follows = followsFrom(known);
    for (const problem of error.problems) {
      if (follows(problem)) continue;
      problems.push(overlay.blame(problem) ?? file.locate(problem));
    }
  }
  throw new ConfigError(problems.sort((one, other) => (one.line ?? 0) - (other.line ?? 0)));
}

/** A value whose variable is missing breaks its own rule too, and that is not a second mistake. */
function followsFrom(causes: ConfigProblem[]): (problem: ConfigProblem) => boolean {
  const places = new Set(causes.map(({ path }) => JSON.stringify(path)));
  // A fault in a whole section explains nothing within it.
  return ({ path }) =>
    path.some((_, last) => last > 0 && places.has(JSON.stringify(path.slice(0, last + 1))));
}

const RESTART_RULE = "has changed, and that needs a restart: restart Watchglass, or change it back";

/** The changes that a running server cannot take: its socket, its guards and its journal's place. */
function needsRestart(running: Config, next: Config): ConfigProblem[] {
  const serverKeys = Object.keys({ ...running.server, ...next.server });
  const fixed: DataPath[] = [
    ...serverKeys.map((key) => ["server", key]),
    ["auth"],
    ["history", "dir"],
    ["history", "postgres"],
  ];
  return fixed
    .filter((path) => !isDeepStrictEqual(valueAt(running, path), valueAt(next, path)))
    .map((path) => ({ path, rule: RESTART_RULE, example: exampleFor(path) }));
}
