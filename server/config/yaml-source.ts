import {
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type ErrorCode,
  type Pair,
  type YAMLMap,
} from "yaml";
import { formatNumber } from "@/lib/util/format";
import type { ConfigProblem } from "./config-error";
import type { DataPath } from "./data-path";
import { linkAliases, type YamlFault } from "./link-aliases";

/** Private-use characters that stand in for the braces of a variable while YAML is parsed. */
const OPEN = "\uE000";
const CLOSE = "\uE001";

/** No dates, sets or binary, whatever the file's tags and directives ask for. */
const PLAIN_DATA = { schema: "core", resolveKnownTags: false, stringKeys: true, merge: true };

/** More than a file of the largest size can hold without aliases, which can multiply without bound. */
const MOST_VALUES = 2_000_000;

/** A YAML text, which can say where each of its values was written. */
export class YamlSource {
  readonly problems: ConfigProblem[] = [];
  /** Absent when the text is too broken to mean anything. */
  readonly content?: { data: unknown };
  private readonly lines = new LineCounter();
  private readonly document: Document;
  /** The pairs of the maps that have been looked in, by key. */
  private readonly indexes = new Map<YAMLMap, Map<unknown, Pair>>();

  constructor(private readonly text: string) {
    // YAML would take the braces in `[${A}, ${B}]` for a map, and nobody who writes that means one.
    const masked = text.replace(/\$\{([^{}\n]*)\}/g, `$$${OPEN}$1${CLOSE}`);
    const options = {
      ...PLAIN_DATA,
      uniqueKeys: false,
      prettyErrors: false,
      lineCounter: this.lines,
    };
    this.document = parseDocument(masked, options);
    const faults = this.faults();
    const linked = linkAliases(this.document);
    const all = faults.concat(linked.faults);
    this.complain(all);
    if (all.every(({ code }) => code === "DUPLICATE_KEY")) this.content = this.read(linked.values);
  }

  /** The line of the key at `path`, or of the nearest one above it that is written out. */
  lineOf(path: DataPath): number {
    const { key } = this.find(path);
    return isNode(key) && key.range ? this.lines.linePos(key.range[0]).line : 1;
  }

  /** The scalar at `path` as it was typed, unless it was quoted. */
  plainText(path: DataPath): string | undefined {
    const { value } = this.find(path);
    return isScalar(value) && value.type === "PLAIN" ? value.source : undefined;
  }

  private faults(): YamlFault[] {
    const { errors, warnings } = this.document;
    // An unknown tag is a mere warning, but `password: !secret` would quietly become empty.
    const tags = warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED");
    const faults = [...errors, ...tags].map(({ code, pos }) => ({ code, offset: pos[0] }));
    const missing = faults.filter(({ code }) => code === "MISSING_CHAR");
    if (missing.length === 0) return faults;
    const byOffset = new Map(missing.reverse().map((fault) => [fault.offset, fault]));
    visit(this.document, {
      // A quote that is left open is noticed far below the line that needs mending.
      Scalar: (_, { type, range }) => {
        const open = range && byOffset.get(range[1]);
        if (open && type?.startsWith("QUOTE")) open.offset = range[0];
      },
    });
    return faults;
  }

  /** Of each line's faults, only the first. */
  private complain(faults: readonly YamlFault[]): void {
    const { text, lines } = this;
    // What is left open is reported at the very end, which may be past the last line.
    const end = text.trimEnd().length;
    const told = new Set<number>();
    for (const { code, offset } of faults) {
      const { line } = lines.linePos(Math.min(offset, end));
      if (told.has(line)) continue;
      told.add(line);
      const fromLine = text.slice(lines.lineStarts[line - 1], lines.lineStarts[line]);
      const from = code === "DUPLICATE_KEY" ? text.slice(offset) : fromLine;
      const key = /^[ \t"'-]*([\w.:-]+?)["']?:\s/.exec(from)?.slice(1) ?? [];
      this.problems.push({ path: key, line, ...yamlRule(code, fromLine) });
    }
  }

  private read(values: number): { data: unknown } | undefined {
    let rule = `holds more than ${formatNumber(MOST_VALUES)} values once its aliases are written out`;
    try {
      if (values <= MOST_VALUES) return { data: this.document.toJS() };
    } catch {
      rule = "invalid YAML: << takes only maps";
    }
    this.problems.push({ path: [], rule, example: "<<: *defaults" });
    return undefined;
  }

  private find(path: DataPath): { key: unknown; value: unknown } {
    let found: { key: unknown; value: unknown } = { key: undefined, value: this.document.contents };
    for (const step of path) {
      const child = this.childOf(found.value, step);
      if (!child) return { key: found.key, value: undefined };
      found = child;
    }
    return found;
  }

  private childOf(
    parent: unknown,
    step: PropertyKey,
  ): { key: unknown; value: unknown } | undefined {
    if (isSeq(parent) && typeof step === "number") {
      return { key: parent.items[step], value: parent.items[step] };
    }
    if (!isMap(parent)) return undefined;
    const pairs = this.pairsOf(parent);
    const merged = pairs.get("<<")?.value;
    const bases = isSeq(merged) ? merged.items : [merged];
    return pairs.get(step) ?? bases.map((base) => this.childOf(base, step)).find(Boolean);
  }

  private pairsOf(map: YAMLMap): Map<unknown, Pair> {
    const pairs =
      this.indexes.get(map) ??
      new Map(map.items.map((pair) => [isScalar(pair.key) ? pair.key.source : pair.key, pair]));
    this.indexes.set(map, pairs);
    return pairs;
  }
}

/** Gives a string from a `YamlSource` its variables' braces back. */
export function unmask(text: string): string {
  return text.replaceAll(OPEN, "{").replaceAll(CLOSE, "}");
}

const QUOTE = "password: 'p@ss: \"word\" #1'";
const NESTING = "server: { host: 127.0.0.1, port: 4680 }";

/** The parser's own messages quote the text at fault, which may be a password. These do not. */
function yamlRule(code: ErrorCode, line: string): { rule: string; example: string } {
  if (line.startsWith("```")) {
    return { rule: "invalid YAML: remove the Markdown fence (```)", example: NESTING };
  }
  switch (code) {
    case "DUPLICATE_KEY":
      return { rule: "is given twice, and a key may appear once in its map", example: NESTING };
    case "TAB_AS_INDENT":
      return { rule: "invalid YAML: indent with spaces, not tabs", example: "  port: 4680" };
    case "MULTIPLE_DOCS":
      return { rule: "must be one YAML document: remove the second ---", example: NESTING };
    case "BAD_DQ_ESCAPE":
      return {
        rule: "invalid YAML: put a value with a backslash in single quotes",
        example: QUOTE,
      };
    case "BAD_ALIAS":
      return {
        rule: "invalid YAML: * needs an earlier & of that name, outside itself. If it is text, quote it",
        example: "probe: &fast { interval: 1s }, and further down probe: *fast",
      };
    case "BAD_SCALAR_START":
    case "TAG_RESOLVE_FAILED":
      return { rule: "invalid YAML: quote a value that starts with a symbol", example: QUOTE };
    case "MISSING_CHAR":
      return {
        rule: "invalid YAML: a quote, bracket, comma, dash or colon is missing",
        example: NESTING,
      };
    case "BAD_INDENT":
      return {
        rule: "invalid YAML: keys of one map must line up, and each bracket must be closed",
        example: NESTING,
      };
    case "BLOCK_AS_IMPLICIT_KEY":
    case "MULTILINE_IMPLICIT_KEY":
      return {
        rule: 'invalid YAML: check the indentation here and below, that each key ends in ": ", and that a value holding ": " is quoted',
        example: NESTING,
      };
    default:
      return {
        rule: "invalid YAML: check the indentation, and quote a value that holds symbols",
        example: QUOTE,
      };
  }
}
