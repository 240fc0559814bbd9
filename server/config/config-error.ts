import { formatPath, type DataPath } from "./data-path";

/** One mistake. It never holds the value at fault, which may be a secret. */
export interface ConfigProblem {
  path: DataPath;
  rule: string;
  example: string;
  file?: string;
  line?: number;
  /** Set when the value came from this flag and not from the file. */
  flag?: string;
}

/** Everything that is wrong with a config. Its message is ready to print. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";

  constructor(readonly problems: readonly ConfigProblem[]) {
    super(problems.map(formatProblem).join("\n"));
  }
}

function formatProblem(problem: ConfigProblem): string {
  return `${summariseProblem(problem)}\n    example: ${problem.example}`;
}

/** `FILE:LINE: KEY: RULE`. */
export function summariseProblem({ path, rule, file, line, flag }: ConfigProblem): string {
  const place = flag ? [flag] : [[file, line].filter(Boolean).join(":"), formatPath(path)];
  return [...place, rule].filter(Boolean).join(": ");
}
