import type { Summary } from "@/lib/model/fields";

type Json = Summary[string];

/** One field, as JSON text. A side on which it does not exist is absent. */
export interface FieldChange {
  path: string;
  before?: string;
  after?: string;
}

/** The fields that differ between two summaries. */
export function diffSummaries(before: Summary = {}, after: Summary = {}): FieldChange[] {
  const old = fields(before);
  const current = fields(after);
  return [...new Set([...current.keys(), ...old.keys()])]
    .map((path) => ({ path, before: old.get(path), after: current.get(path) }))
    .filter((field) => field.before !== field.after);
}

/** Every value of a summary as JSON text, by its path. */
export function fields(summary: Summary): Map<string, string> {
  return new Map(leavesOfObject("", summary));
}

function leaves(path: string, value: Json): [string, string][] {
  if (isObject(value) && Object.keys(value).length > 0) return leavesOfObject(path, value);
  if (Array.isArray(value) && value.some(isObject)) {
    const names = itemNames(value);
    return value.flatMap((item, index) => leaves(`${path}[${names?.[index] ?? index}]`, item));
  }
  return [[path, JSON.stringify(value)]];
}

function leavesOfObject(path: string, object: Summary): [string, string][] {
  return Object.entries(object).flatMap(([key, value]) => {
    if (!/^[\w-]+$/.test(key)) return leaves(`${path}[${JSON.stringify(key)}]`, value);
    return leaves(path === "" ? key : `${path}.${key}`, value);
  });
}

/** Conditions are told apart by type, so that a new one does not seem to change all the others. */
function itemNames(items: Json[]): string[] | undefined {
  const types = items.flatMap((item) =>
    isObject(item) && typeof item.type === "string" ? item.type : [],
  );
  return new Set(types).size === items.length ? types : undefined;
}

function isObject(value: Json): value is Summary {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
