import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { decodeText } from "../util/decode-text";
import { mebibytes } from "../util/errors";
import { ConfigError, type ConfigProblem } from "./config-error";
import { isRecord, mapLeaves, type DataPath } from "./data-path";
import { whyUnreadable } from "./paths";
import { unmask, YamlSource } from "./yaml-source";

/** The parser takes up to a hundred times as much memory. */
export const MOST_CONFIG_BYTES = 4 * 2 ** 20;

export interface ConfigFile {
  /** With variables expanded, and not yet validated. */
  data: unknown;
  /** Duplicate keys and bad variables, which leave the rest worth checking. */
  problems: ConfigProblem[];
  /** Adds the file and the line to a problem. */
  locate: (problem: ConfigProblem) => ConfigProblem;
}

/** Throws a `ConfigError` when the file cannot be read or is not YAML. */
export function readConfigFile(file: string, env: NodeJS.ProcessEnv): ConfigFile {
  const source = new YamlSource(withPlainSpacing(readText(file)));
  const problems: ConfigProblem[] = source.problems.map((problem) => ({ ...problem, file }));
  if (!source.content) throw new ConfigError(problems);
  const locate = (problem: ConfigProblem) => ({
    ...problem,
    file,
    line: source.lineOf(problem.path),
  });

  const expand = (text: string, path: DataPath) =>
    expandVariables(unmask(text), env, (rule, example) => {
      problems.push(locate({ path, rule, example }));
    });

  function valueOf(value: unknown, path: DataPath): unknown {
    // Whatever else there is takes text, which keeps the zeros of `password: 007`.
    const wantsType = wantsNumberOrBoolean(path);
    if (typeof value !== "string")
      return wantsType || value === null ? value : (source.plainText(path) ?? value);
    const expanded = expand(value, path);
    // Quotes round a variable say nothing of its type: JSON has no way to leave them out.
    return wantsType && expanded !== unmask(value) ? retype(expanded) : expanded;
  }

  const data = mapLeaves(withoutExtensions(source.content.data), valueOf, expand);
  return { data, problems, locate };
}

function readText(file: string): string {
  const trouble = whyUnreadable(file);
  if (trouble) {
    const example = "--config watchglass.yaml";
    throw new ConfigError([{ flag: "--config", path: [], rule: `${file} ${trouble}`, example }]);
  }
  const bytes = readBytes(file);
  const text = decodeText(bytes);
  const undecoded = text.indexOf("\uFFFD");
  // A valid file may hold that character itself, as in a comment that was once mangled.
  if (undecoded < 0 || isUtf8(bytes)) return text;
  const line = text.slice(0, undecoded).split("\n").length;
  const example = "iconv -f windows-1252 -t utf-8 old.yaml > watchglass.yaml";
  throw new ConfigError([{ file, line, path: [], rule: "must be saved as UTF-8", example }]);
}

/** A pipe has no size to ask for, so it is read only until it is known to be too large. */
function readBytes(file: string): Buffer {
  const bytes = Buffer.allocUnsafe(MOST_CONFIG_BYTES + 1);
  const descriptor = openSync(file, "r");
  try {
    for (let size = 0; size < bytes.length;) {
      const count = readSync(descriptor, bytes, { offset: size });
      if (count === 0) return bytes.subarray(0, size);
      size += count;
    }
  } finally {
    closeSync(descriptor);
  }
  const rule = `is larger than ${mebibytes(MOST_CONFIG_BYTES)}, the most that a config may be. Write what upstreams share once, with an anchor, or have them read from etcd`;
  throw new ConfigError([{ file, path: [], rule, example: "checks: *usual" }]);
}

/** YAML copied from a web page has no-break spaces before and after its keys. Values keep theirs. */
function withPlainSpacing(text: string): string {
  const indentAndKey = /^[ \u00a0-]*(?:(?:"[^"\n]*"|[\w.-]+):[ \u00a0]+)?/gm;
  return text
    .replace(/\r\n?/g, "\n")
    .replace(indentAndKey, (start) => start.replaceAll("\u00a0", " "));
}

/** As in Compose files, top-level keys that start with `x-` are there to hold anchors. */
function withoutExtensions(data: unknown): unknown {
  if (!isRecord(data)) return data;
  return Object.fromEntries(Object.entries(data).filter(([key]) => !key.startsWith("x-")));
}

function retype(text: string): unknown {
  if (text === "true" || text === "false") return text === "true";
  return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text;
}

const REFERENCE = /\$\$\{|\$\{[^}]*\}?/g;
const NAME_AND_DEFAULT = /^\$\{([A-Za-z_]\w*)(?::-([^{]*))?\}$/;

/**
 * Replaces `${VAR}` and `${VAR:-default}`; `$${` stands for `${`. What a variable holds is neither
 * expanded again nor read as YAML.
 */
function expandVariables(
  text: string,
  env: NodeJS.ProcessEnv,
  complain: (rule: string, example: string) => void,
): string {
  return text.replace(REFERENCE, (reference) => {
    if (reference === "$${") return "${";
    const [, name, fallback] = NAME_AND_DEFAULT.exec(reference) ?? [];
    if (name === undefined) {
      complain(
        "has a malformed variable. For a literal ${, write $${",
        "${VAR} or ${VAR:-default}",
      );
      return reference;
    }
    const value = Object.hasOwn(env, name) ? env[name] : undefined;
    if (value) return value;
    if (fallback !== undefined) return fallback;
    const state = value === undefined ? "not set" : "empty";
    complain(`needs the environment variable ${name}, which is ${state}`, `\${${name}:-default}`);
    return reference;
  });
}

const TYPED_KEYS = new Set<PropertyKey | undefined>([
  ...["port", "weight", "priority", "retries"],
  ...["timeout", "concurrency", "interval", "https_verify_certificate"],
  ...["successes", "http_failures", "tcp_failures", "timeouts"],
]);
/** Their members are numbers: the weights of a map of nodes, and statuses. */
const COLLECTIONS = new Set<PropertyKey | undefined>(["nodes", "http_statuses"]);

/** The parts of the config that follow APISIX's schema take no text for a number or a boolean. */
function wantsNumberOrBoolean(path: DataPath): boolean {
  const isApisix = path[0] === "upstreams" || path.includes("defaultCheck");
  return isApisix && (TYPED_KEYS.has(path.at(-1)) || COLLECTIONS.has(path.at(-2)));
}
