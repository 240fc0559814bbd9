/** kubectl's JSONPath, as data. Nothing in a path is ever evaluated as code. */
export type Step =
  | { kind: "field"; name: string }
  | { kind: "index"; index: number }
  | { kind: "slice"; from?: number; to?: number; stride: number }
  | { kind: "wildcard" }
  | { kind: "descend" }
  | { kind: "union"; options: Step[] }
  /** Without a test, it keeps the items in which `left` leads somewhere. */
  | { kind: "filter"; left: Operand; test?: { operator: Operator; right: Operand } };

export type Operand = Step[] | string | number | boolean;
export type Operator = "==" | "!=" | "<" | "<=" | ">" | ">=";

/** Its message is the part of the path from which it could not be read. */
export class PathError extends Error {}

const NAME = /(?:\\.|[^\s.,[\]{}$@\\])+/y;
/** In a filter, an operator or the closing bracket ends a name too. */
const OPERAND_NAME = /(?:\\.|[^\s.,[\]{}$@\\)=!<>])+/y;
export const QUOTED = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/y;
const MAX_FILTER_DEPTH = 4;

/** Reads what stands between the braces. As in kubectl, the first dot may be left out. */
export function parsePath(text: string): Step[] {
  const reader = new PathReader(text.trim().replace(/^(?=[^.[$@])/, "."));
  const steps = reader.steps(0);
  if (steps.length === 0) reader.fail();
  reader.expect(/$/y);
  return steps;
}

class PathReader {
  private at = 0;

  constructor(private readonly text: string) {}

  /** `depth` counts the filters that it is in. */
  steps(depth: number): Step[] {
    const steps: Step[] = [];
    const name = depth === 0 ? NAME : OPERAND_NAME;
    for (;;) {
      this.take(/[ $@]+/y);
      if (this.take(/\.\./y)) {
        if (steps.at(-1)?.kind === "descend") this.fail();
        steps.push({ kind: "descend" });
        const first = this.take(name);
        if (first) steps.push(toField(first));
      } else if (this.take(/\./y)) steps.push(toField(this.expect(name)));
      else if (this.take(/\[\?\(/y)) steps.push(this.filter(depth + 1));
      else if (this.take(/\[/y)) steps.push(this.subscripts());
      else return steps;
    }
  }

  expect(pattern: RegExp): string {
    return this.take(pattern) ?? this.fail();
  }

  fail(): never {
    throw new PathError(this.text.slice(this.at));
  }

  private subscripts(): Step {
    const first = this.subscript();
    const others = [];
    while (this.take(/ *, */y)) others.push(this.subscript());
    this.expect(/\]/y);
    return others.length === 0 ? first : { kind: "union", options: [first, ...others] };
  }

  private subscript(): Step {
    const key = this.take(QUOTED);
    if (key) return { kind: "field", name: unescaped(key.slice(1, -1)) };
    if (this.take(/\*/y)) return { kind: "slice", stride: 1 };
    const from = this.integer(/-?\d+/y);
    if (!this.take(/:/y)) return { kind: "index", index: from ?? 0 };
    const to = this.integer(/-?\d+/y);
    const stride = this.take(/:/y) ? this.integer(/0*[1-9]\d*/y) : undefined;
    return { kind: "slice", from, to, stride: stride ?? 1 };
  }

  private filter(depth: number): Step {
    if (depth > MAX_FILTER_DEPTH) this.fail();
    const left = this.operand(depth);
    const operator = this.take(/[=!]=|[<>]=?/y) as Operator | undefined;
    const test = operator && { operator, right: this.operand(depth) };
    this.expect(/\)\]/y);
    return { kind: "filter", left, test };
  }

  private operand(depth: number): Operand {
    this.take(/ +/y);
    const literal = this.take(QUOTED) ?? this.take(/[+-]?\d+(?:\.\d*)?|true|false/y);
    if (literal === undefined) {
      this.expect(/(?=[@$.[])/y);
      return this.steps(depth);
    }
    this.take(/ +/y);
    if (/^["']/.test(literal)) return unescaped(literal.slice(1, -1));
    return literal === "true" || literal === "false" ? literal === "true" : Number(literal);
  }

  private integer(pattern: RegExp): number | undefined {
    const digits = this.take(pattern);
    return digits === undefined ? undefined : Number(digits);
  }

  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const taken = pattern.exec(this.text)?.[0];
    this.at += taken?.length ?? 0;
    return taken;
  }
}

function toField(name: string): Step {
  return name === "*" ? { kind: "wildcard" } : { kind: "field", name: unescaped(name) };
}

function unescaped(text: string): string {
  return text.replace(/\\(.)/g, "$1");
}
