import { LineCounter, parseDocument, type ScalarTag } from "yaml";
import { isRecord } from "@/server/config/data-path";
import { messageOf } from "@/server/util/errors";

/** YAML takes far more time and memory for its size. */
export const MOST_BYTES = { yaml: 2 * 2 ** 20, json: 32 * 2 ** 20 };
/** Any other section that is no list is passed over. */
const LISTS = [
  "routes",
  "stream_routes",
  "services",
  "upstreams",
  "plugin_configs",
  "global_rules",
];

/** The gateway's parser follows YAML 1.1 in this. */
const yesOrNo: ScalarTag = {
  tag: "tag:yaml.org,2002:bool",
  default: true,
  test: /^(?:yes|Yes|YES|no|No|NO)$/,
  resolve: (text) => /^y/i.test(text),
};

/** Stand in for the braces of a variable, which YAML would take for a map. */
const [OPEN, CLOSE] = ["\uE000", "\uE001"];

export interface FileText {
  format: keyof typeof MOST_BYTES;
  text: string;
}

/** `fault` follows the file's name. The file holds secrets, so it quotes nothing. */
export type ParsedFile = { objects: Map<string, string> } | { fault: string };

class Invalid extends Error {}

/** The objects of a standalone gateway's file as JSON, by the keys that the gateway gives them. */
export function parseObjects({ format, text }: FileText): ParsedFile {
  // A variable's default may be a secret, and its value is the gateway's to know.
  const masked = text.replace(/\$\{\{ *(\w+)[^{}\n]*\}\}/g, `$$${OPEN}$1${CLOSE}`);
  try {
    return { objects: objectsOf(format === "json" ? fromJson(masked) : fromYaml(masked)) };
  } catch (error) {
    if (error instanceof Invalid) return { fault: error.message };
    throw error;
  }
}

function fromJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const at = faultIn(text, messageOf(error));
    const line = at === undefined ? "" : ` in line ${text.slice(0, at).split("\n").length}`;
    throw new Invalid(`is not valid JSON${line}, or is only half written`);
  }
}

/** V8 gives a position, or else quotes ten characters each side of it. Those may be secret. */
function faultIn(text: string, message: string): number | undefined {
  const position = / at position (\d+)(?: \(.*\))?$/.exec(message)?.[1];
  if (position !== undefined) return Number(position);
  const quoted = /^Unexpected token '.', \.{3}"(.*)"(?:\.{3})? is not/s.exec(message)?.[1];
  if (quoted === undefined) return undefined;
  const at = text.indexOf(quoted);
  return at >= 0 && at === text.lastIndexOf(quoted) ? at + 10 : undefined;
}

function fromYaml(text: string): unknown {
  if (!text.trimEnd().endsWith("#END")) {
    throw new Invalid(
      "does not end with #END, so APISIX takes it for half written and does not load it",
    );
  }
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), {
    ...{ schema: "core", resolveKnownTags: false, customTags: [yesOrNo], merge: true },
    ...{ stringKeys: true, uniqueKeys: false, prettyErrors: false, lineCounter },
  });
  const [error] = document.errors;
  if (error) {
    const what = error.code.toLowerCase().replaceAll("_", " ");
    throw new Invalid(
      `is not valid YAML: ${what} in line ${lineCounter.linePos(error.pos[0]).line}`,
    );
  }
  try {
    return document.toJS({ maxAliasCount: 10_000 }) ?? {};
  } catch {
    throw new Invalid("has an alias that leads nowhere, or that multiplies without bound");
  }
}

function objectsOf(data: unknown): Map<string, string> {
  if (!isRecord(data)) throw new Invalid("must be a map, with lists such as routes and upstreams");
  const objects = new Map<string, string>();
  let size = 0;
  for (const [kind, list] of Object.entries(data)) {
    if (!Array.isArray(list)) {
      const isEmpty = list === null || (isRecord(list) && Object.keys(list).length === 0);
      if (LISTS.includes(kind) && !isEmpty) throw new Invalid(`must have a list under ${kind}`);
      continue;
    }
    // Of two with one id, the later answers to it.
    for (const [index, item] of [...(list as unknown[]).entries()].reverse()) {
      const byPlace = `/${kind}/arr_${index + 1}`;
      const id = idOf(item);
      const byId = id === undefined ? byPlace : `/${kind}/${id}`;
      const value = toJson(item);
      size += value.length;
      if (size > MOST_BYTES.json) throw new Invalid("has aliases that multiply without bound");
      objects.set(objects.has(byId) ? byPlace : byId, value);
    }
  }
  return objects;
}

function idOf(item: unknown): string | undefined {
  const id = isRecord(item) ? (item.id ?? item.username) : undefined;
  const isId = typeof id === "number" || (typeof id === "string" && id !== "");
  return isId ? unmask(String(id)).replaceAll("/", "%2F") : undefined;
}

function toJson(item: unknown): string {
  try {
    return unmask(JSON.stringify(item));
  } catch {
    throw new Invalid("has an alias inside what it stands for, or is nested too deeply");
  }
}

function unmask(text: string): string {
  return text.replaceAll(OPEN, "{{").replaceAll(CLOSE, "}}");
}
