import { plural } from "@/lib/util/format";
import type { EventOf } from "@/lib/core/events";
import { isStatusPath, type ChangedField } from "./watch";
import type { Summary } from "@/lib/model/fields";

type Json = Summary[string];

/** One field, as JSON text. A side on which it does not exist, or is hidden, is absent. */
export interface FieldChange {
  path: string;
  before?: string;
  after?: string;
  change?: ChangedField["change"];
}

/** The fields that differ between two summaries. */
export function diffSummaries(before: Summary = {}, after: Summary = {}): FieldChange[] {
  const old = fields(before);
  const current = fields(after);
  return [...new Set([...current.keys(), ...old.keys()])]
    .map((path) => ({ path, before: old.get(path), after: current.get(path) }))
    .filter((field) => field.before !== field.after);
}

/** What a change did, field by field. One that an earlier release recorded has only its summaries. */
export function changedFields({ fields, before, after }: EventOf<"object.changed">): FieldChange[] {
  if (!fields) return diffSummaries(before, after);
  const text = (value: Json | undefined) =>
    value === undefined ? undefined : JSON.stringify(value);
  return fields.map((field) => ({
    ...field,
    before: text(field.before),
    after: text(field.after),
  }));
}

/**
 * `spec.replicas: 3 → 5`, for the first few fields, and then how many more there are. A status is
 * told only where nothing else changed.
 */
export function describeFields(event: EventOf<"object.changed">, most: number): string[] {
  const all = changedFields(event);
  const asked = all.filter(({ path }) => !isStatusPath(path));
  const told = (asked.length > 0 ? asked : all)
    .slice(0, most)
    .map(({ path, before, after, change }) => {
      if (before === undefined && after === undefined) return `${path} ${change ?? "changed"}`;
      const missing = event.fields && !change ? "hidden" : "none";
      return `${path}: ${before ?? missing} → ${after ?? missing}`;
    });
  const rest = all.length - told.length + (event.moreFields ?? 0);
  return rest > 0 ? [...told, `and ${plural(rest, "more field")}`] : told;
}

/** A change to nothing, or only to what a controller reports, is seldom what anyone is looking for. */
export function isRoutine({ change, fields }: EventOf<"object.changed">): boolean {
  return change === "modified" && fields?.every(({ path }) => isStatusPath(path)) === true;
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
  return Object.entries(object).flatMap(([key, value]) => leaves(childPath(path, key), value));
}

/** `spec.replicas`, `containers[app]`, `nodes["10.0.0.1:80"]`. */
export function childPath(path: string, name: string, isItem = false): string {
  if (isItem) return `${path}[${name}]`;
  if (!/^[\w-]+$/.test(name)) return `${path}[${JSON.stringify(name)}]`;
  return path === "" ? name : `${path}.${name}`;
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
