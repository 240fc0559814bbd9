import type { ErrorCode } from "yaml";

const QUOTE = "password: 'p@ss: \"word\" #1'";
const NESTING = "server: { host: 127.0.0.1, port: 4680 }";

/** The parser's own messages quote the text at fault, which may be a password. These do not. */
export function yamlRule(code: ErrorCode, line: string): { rule: string; example: string } {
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
