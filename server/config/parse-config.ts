import type { Config } from "./config";
import { ConfigError } from "./config-error";
import { configSchema } from "./config-schema";
import { mapLeaves } from "./data-path";
import { explainIssue, plainWords } from "./explain-issue";

interface Options {
  /** The folder that relative paths start from. */
  dir: string;
  /** For `HOME` and `KUBECONFIG`. */
  env?: NodeJS.ProcessEnv;
}

/** Validates data in the shape of the YAML file. Throws a `ConfigError` with all its problems. */
export function parseConfig(data: unknown, { dir, env = process.env }: Options): Config {
  // A key with nothing after it is null in YAML, and means the same as leaving the key out.
  const input = mapLeaves(data ?? {}, (value) => value ?? undefined);
  const schema = configSchema({ dir, env });
  const result = schema.safeParse(input, { error: plainWords });
  if (result.success) return result.data;
  throw new ConfigError(result.error.issues.flatMap((issue) => explainIssue(issue, input, schema)));
}
