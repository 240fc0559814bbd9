/** The part of kubectl's JSONPath that waits take. It is parsed into steps, and never evaluated. */
export type Step =
  | { kind: "field"; name: string }
  | { kind: "index"; index: number }
  | { kind: "filter"; fields: string[]; equals: string | number | boolean };

export const JSON_PATH_SUBSET =
  "fields (.status.phase, with \\. for a dot in a name), indexes ([0], [-1]) " +
  'and equality filters ([?(@.type=="Ready")])';

const NAME = String.raw`(?:\\.|[^\s.,[\]{}()$@*=!<>'"\\])+`;
const QUOTED = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;
const LITERAL = String.raw`${QUOTED}|-?\d+(?:\.\d+)?|true|false`;
const FIELD = String.raw`\.(?<field>${NAME})|\[(?<key>${QUOTED})\]`;
const INDEX = String.raw`\[(?<index>-?\d+)\]`;
const FILTER = String.raw`\[\?\( *@(?<fields>(?:\.${NAME})*) *== *(?<literal>${LITERAL}) *\)\]`;

/** Reads as many steps as `text` starts with. As in kubectl, the first dot may be left out. */
export function readSteps(text: string): { steps: Step[]; rest: string } {
  const dotted = text.replace(/^\$(?=[.[])/, "").replace(new RegExp(`^(?=${NAME})`), ".");
  const matches = [...dotted.matchAll(new RegExp(`${FIELD}|${INDEX}|${FILTER}`, "gy"))];
  const length = matches.reduce((sum, [whole]) => sum + whole.length, 0);
  return { steps: matches.map(({ groups = {} }) => toStep(groups)), rest: dotted.slice(length) };
}

function toStep(groups: Partial<Record<string, string>>): Step {
  const { field, key, index, fields = "", literal = "" } = groups;
  if (field !== undefined) return { kind: "field", name: unescaped(field) };
  if (key !== undefined) return { kind: "field", name: unescaped(key.slice(1, -1)) };
  if (index !== undefined) return { kind: "index", index: Number(index) };
  const names = fields.match(new RegExp(NAME, "g")) ?? [];
  return { kind: "filter", fields: names.map(unescaped), equals: toValue(literal) };
}

function toValue(literal: string): string | number | boolean {
  if (/^["']/.test(literal)) return unescaped(literal.slice(1, -1));
  return literal === "true" || literal === "false" ? literal === "true" : Number(literal);
}

function unescaped(text: string): string {
  return text.replace(/\\(.)/g, "$1");
}

export interface Match {
  value: unknown;
  /** What the path passed through, from the root down. */
  parents: unknown[];
}

/** Every value that the steps lead to. A null is no value. */
export function select(root: unknown, steps: readonly Step[]): Match[] {
  let matches: Match[] = [{ value: root, parents: [] }];
  for (const step of steps) {
    matches = matches.flatMap(({ value: parent, parents }) =>
      follow(parent, step)
        .filter((value) => value !== undefined && value !== null)
        .map((value) => ({ value, parents: [...parents, parent] })),
    );
  }
  return matches;
}

function follow(value: unknown, step: Step): unknown[] {
  if (step.kind === "field") return [fieldOf(value, step.name)];
  if (!Array.isArray(value)) return [];
  if (step.kind === "index") return [value.at(step.index)];
  return value.filter((item) => fieldOf(item, ...step.fields) === step.equals);
}

/** Only an object's own fields count, so `.constructor` and `.length` lead nowhere. */
export function fieldOf(value: unknown, ...names: string[]): unknown {
  return names.reduce((parent, name) => {
    const isMap = typeof parent === "object" && parent !== null && !Array.isArray(parent);
    return isMap && Object.hasOwn(parent, name)
      ? (Reflect.get(parent, name) as unknown)
      : undefined;
  }, value);
}
