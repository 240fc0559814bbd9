import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type ErrorCode,
} from "yaml";
import type { ConfigProblem } from "./config-error";
import type { DataPath } from "./data-path";

/** Private-use characters that stand in for the braces of a variable while YAML is parsed. */
const OPEN = "\uE000";
const CLOSE = "\uE001";

/** No dates, sets or binary, whatever the file's tags and directives ask for. */
const PLAIN_DATA = { schema: "core", resolveKnownTags: false, stringKeys: true, merge: true };

/** A YAML text, which can say where each of its values was written. */
export class YamlSource {
  readonly problems: ConfigProblem[] = [];
  /** Absent when the text is too broken to mean anything. */
  readonly content?: { data: unknown };
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(private readonly text: string) {
    // YAML would take the braces in `[${A}, ${B}]` for a map, and nobody who writes that means one.
    const masked = text.replace(/\$\{([^{}\n]*)\}/g, `$$${OPEN}$1${CLOSE}`);
    this.document = parseDocument(masked, { ...PLAIN_DATA, lineCounter: this.lines });
    const faults = this.faults();
    for (const { code, offset } of faults) this.complain(code, offset);
    if (faults.every(({ code }) => code === "DUPLICATE_KEY")) this.content = this.read();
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

  private faults(): { code: ErrorCode; offset: number }[] {
    const { errors, warnings } = this.document;
    // An unknown tag is a mere warning, but `password: !secret` would quietly become empty.
    const tags = warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED");
    const faults = [...errors, ...tags].map(({ code, pos }) => ({ code, offset: pos[0] }));
    visit(this.document, {
      // A quote that is left open is noticed far below the line that needs mending.
      Scalar: (_, { type, range }) => {
        const open = faults.find(
          (fault) => fault.code === "MISSING_CHAR" && fault.offset === range?.[1],
        );
        if (open && range && type?.startsWith("QUOTE")) open.offset = range[0];
      },
      Alias: (_, alias, parents) => {
        const target = alias.resolve(this.document);
        if (target && !parents.includes(target)) return;
        faults.push({ code: "BAD_ALIAS", offset: alias.range?.[0] ?? 0 });
      },
    });
    return faults;
  }

  private complain(code: ErrorCode, offset: number): void {
    // What is left open is reported at the very end, which may be past the last line.
    const { line } = this.lines.linePos(Math.min(offset, this.text.trimEnd().length));
    if (this.problems.some((problem) => problem.line === line)) return;
    const fromLine = this.text.slice(this.lines.lineStarts[line - 1], this.lines.lineStarts[line]);
    const from = code === "DUPLICATE_KEY" ? this.text.slice(offset) : fromLine;
    const key = /^[ \t"'-]*([\w.:-]+?)["']?:\s/.exec(from)?.slice(1) ?? [];
    this.problems.push({ path: key, line, ...yamlRule(code, fromLine) });
  }

  private read(): { data: unknown } | undefined {
    try {
      return { data: this.document.toJS({ maxAliasCount: 10_000 }) };
    } catch {
      const rule = "invalid YAML: << takes only maps, and aliases may not multiply without bound";
      this.problems.push({ path: [], rule, example: "<<: *defaults" });
      return undefined;
    }
  }

  private find(path: DataPath): { key: unknown; value: unknown } {
    let found: { key: unknown; value: unknown } = { key: undefined, value: this.document.contents };
    for (const step of path) {
      const child = this.childOf(found.value, step);
      if (!child) return { key: found.key, value: undefined };
      found = child;
    }
    return { key: found.key, value: this.resolved(found.value) };
  }

  private childOf(node: unknown, step: PropertyKey): { key: unknown; value: unknown } | undefined {
    const parent = this.resolved(node);
    if (isSeq(parent) && typeof step === "number") {
      return { key: parent.items[step], value: parent.items[step] };
    }
    if (!isMap(parent)) return undefined;
    const named = (name: PropertyKey) =>
      parent.items.findLast(({ key }) => isScalar(key) && key.source === name);
    const merged = this.resolved(named("<<")?.value);
    const bases = isSeq(merged) ? merged.items : [merged];
    return named(step) ?? bases.map((base) => this.childOf(base, step)).find(Boolean);
  }

  private resolved(node: unknown): unknown {
    return isAlias(node) ? node.resolve(this.document) : node;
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
