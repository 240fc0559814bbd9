import type { Operand, Operator, Step } from "./parse-path";

export interface Match {
  value: unknown;
  /** What the path passed through, from the root down. */
  parents: unknown[];
}

/** Every value that the steps lead to, found as it is asked for. A null is no value. */
export function select(root: unknown, steps: readonly Step[]): Iterable<Match> {
  return steps.reduce(advance, [{ value: root, parents: [] }]);
}

function* advance(matches: Iterable<Match>, step: Step): Iterable<Match> {
  for (const match of matches) {
    yield* step.kind === "descend" ? descend(match) : below(match, follow(match.value, step));
  }
}

function* descend(match: Match): Iterable<Match> {
  const children = childrenOf(match.value);
  if (children.length > 0) yield match;
  for (const child of below(match, children)) yield* descend(child);
}

function below({ value: parent, parents }: Match, values: unknown[]): Match[] {
  return values
    .filter((value) => value !== undefined && value !== null)
    .map((value) => ({ value, parents: [...parents, parent] }));
}

function follow(value: unknown, step: Step): unknown[] {
  const items: unknown[] = Array.isArray(value) ? value : [];
  switch (step.kind) {
    case "field":
      return [fieldOf(value, step.name)];
    case "wildcard":
    case "descend":
      return childrenOf(value);
    case "union":
      return step.options.flatMap((option) => follow(value, option));
    case "index":
      return [items.at(step.index)];
    case "slice":
      return items.slice(step.from, step.to).filter((_, index) => index % step.stride === 0);
    case "filter":
      return items.filter((item) => {
        const left = valueOf(step.left, item);
        if (left === undefined || !step.test) return left !== undefined;
        return compare(left, step.test.operator, valueOf(step.test.right, item));
      });
  }
}

function childrenOf(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? Object.values(value) : [];
}

function valueOf(operand: Operand, item: unknown): unknown {
  if (!Array.isArray(operand)) return operand;
  const [first] = select(item, operand);
  return first?.value;
}

/** Values of two types pass no test, where kubectl would end with an error. */
function compare(left: unknown, operator: Operator, right: unknown): boolean {
  if (typeof left !== typeof right || typeof left === "object") return false;
  const [a, b] = [left, right] as [string | number, string | number];
  return { "==": a === b, "!=": a !== b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b }[
    operator
  ];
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
