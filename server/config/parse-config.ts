import { distance } from "fastest-levenshtein";
import { z } from "zod";
import type { Config } from "./config";
import { ConfigError, type ConfigProblem } from "./config-error";
import { configSchema, EXPOSED_RULE } from "./config-schema";
import { isRecord, mapLeaves, valueAt, type DataPath } from "./data-path";
import { exampleFor } from "./example-for";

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
  const described = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  throw new ConfigError(result.error.issues.flatMap((one) => explainIssue(one, input, described)));
}

const KINDS = new Map([
  ["object", "a map of keys and values"],
  ["record", "a map of keys and values"],
  ["array", "a list"],
  ["string", "text"],
  ["number", "a number"],
  ["int", "a whole number"],
  ["boolean", "true or false"],
]);

const SECRET_KEYS = ["password", "token", "clientSecret", "url", "routingKey"];

/** Words for the issues that a schema has none of its own for. */
const plainWords: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case "invalid_type":
      return `must be ${KINDS.get(issue.expected) ?? issue.expected}`;
    case "invalid_value":
      return `must be ${issue.values.map(String).join(" or ")}`;
    default:
      return undefined;
  }
};

function explainIssue(issue: z.core.$ZodIssue, data: unknown, described: unknown): ConfigProblem[] {
  const { path, message } = issue;
  if (issue.code === "unrecognized_keys") {
    const known = keysAt(described, path);
    return issue.keys.map((key) => unknownKey(path, key, known, valueAt(data, path)));
  }
  const parentExists = path.length > 0 && isRecord(valueAt(data, path.slice(0, -1)));
  const missing = issue.code !== "custom" && parentExists && valueAt(data, path) === undefined;
  const example = exampleFor(message === EXPOSED_RULE ? ["auth"] : path);
  return [{ path, rule: missing ? "is required" : message, example }];
}

function unknownKey(parent: DataPath, key: string, known: string[], map: unknown): ConfigProblem {
  const nearest = nearestKey(key, known);
  if (nearest) {
    const rule = `is not a known key. Did you mean ${nearest}?`;
    return { path: [...parent, key], rule, example: exampleFor([...parent, nearest]) };
  }
  // In `{ password: ab,cd }`, YAML takes the end of the password for a key without a value.
  const isBare = valueAt(map, [key]) === undefined;
  const secret = SECRET_KEYS.find((name) => valueAt(map, [name]) !== undefined);
  if (secret && isBare) {
    const rule = "has a stray word beside it: quote a value that holds a comma";
    return { path: [...parent, secret], rule, example: `${secret}: "one,two"` };
  }
  const choices = known.length > 0 ? `. The keys here are ${known.join(", ")}` : "";
  // In `{ mode: token, ${TOKEN} }` the word is the secret itself, without its key.
  const mayBeSecret = isBare && known.some((name) => SECRET_KEYS.includes(name));
  if (mayBeSecret && !known.some((name) => key.startsWith(`${name}:`))) {
    const rule = `has a word that is no key, or a value without its key${choices}`;
    return { path: parent, rule, example: exampleFor(parent) };
  }
  const rule = `is not a known key${choices}`;
  return { path: [...parent, key], rule, example: exampleFor(parent) };
}

function nearestKey(key: string, known: string[]): string | undefined {
  const plain = (name: string) => name.toLowerCase().replace(/[_-]/g, "");
  const typed = plain(key);
  const [best] = known
    .map((name) => ({ name, edits: distance(typed, plain(name)) }))
    .filter(
      ({ name, edits }) =>
        edits <= Math.min(Math.max(2, name.length / 3), name.length / 2) ||
        (typed.length >= 4 && plain(name).startsWith(typed)),
    )
    .sort((one, other) => one.edits - other.edits);
  return best?.name;
}

/** The keys that a JSON Schema allows in the map at `path`. */
function keysAt(schema: unknown, path: DataPath): string[] {
  const choices = valueAt(schema, ["anyOf"]);
  if (Array.isArray(choices)) return choices.flatMap((choice) => keysAt(choice, path));
  const [step, ...rest] = path;
  if (step !== undefined) {
    return keysAt(
      valueAt(schema, typeof step === "number" ? ["items"] : ["properties", step]),
      rest,
    );
  }
  const properties = valueAt(schema, ["properties"]);
  return isRecord(properties) ? Object.keys(properties) : [];
}
