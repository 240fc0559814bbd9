import { z } from "zod";
import { compareNames } from "../util/format";
import { groupBy } from "../util/group-by";

export const LABEL_LIMITS = { count: 32, name: 128, value: 256 };

/** Whose a thing is and where it runs, in its owner's own words. */
export const labelMap = z.record(z.string(), z.string());
export type Labels = z.infer<typeof labelMap>;

/** What something is a part of. The first of these that is set counts, and none means nobody. */
export interface Belonging {
  upstream?: string;
  /** The addresses of upstream nodes, in whichever upstreams they are. */
  addresses?: readonly string[];
  watch?: string;
  cluster?: string;
  source?: string;
  /** Its own, which go over those that it inherits. */
  labels?: Labels;
}

/** Of an object's own labels, those that are listed. Without a list, the first few. */
export function takeLabels(own: unknown, listed?: readonly string[]): Labels | undefined {
  if (listed?.length === 0 || typeof own !== "object" || own === null) return undefined;
  const taken = Object.entries(own)
    .filter(([name]) => listed?.includes(name) ?? name.length <= LABEL_LIMITS.name)
    .filter(([, value]) => ["string", "number", "boolean"].includes(typeof value) && value !== "")
    .slice(0, LABEL_LIMITS.count)
    .map(([name, value]) => [name, String(value).slice(0, LABEL_LIMITS.value)] as const);
  return taken.length > 0 ? Object.fromEntries(taken) : undefined;
}

/** Values match exactly, so `shop` does not match `workshop`. */
export function hasLabels(labels: Labels | undefined, wanted: Labels | undefined): boolean {
  for (const name in wanted) if (labels?.[name] !== wanted[name]) return false;
  return true;
}

export function sameLabels(a: Labels | undefined, b: Labels | undefined): boolean {
  return a === b || (hasLabels(a, b) && hasLabels(b, a));
}

/** Those that every one of them has. */
export function commonLabels([first = {}, ...others]: readonly Labels[]): Labels {
  const isCommon = ([name, value]: [string, string]) =>
    others.every((each) => each[name] === value);
  return Object.fromEntries(Object.entries(first).filter(isCommon));
}

/** As Prometheus and Alertmanager take a name: `app.kubernetes.io/name` is `app_kubernetes_io_name`. */
export function promName(name: string): string {
  return name.replace(/\W/g, "_").replace(/^(?=\d)|^_+/, "_");
}

/** "env=prod, team=pay". What would not be read back as it is goes in quotes. */
export function formatLabels(labels: Labels = {}, separator = ", "): string {
  const quoted = (value: string) =>
    /^[\s=~']|[,"]|[\s}]$/.test(value) ? JSON.stringify(value) : value;
  return Object.entries(labels)
    .map(
      ([name, value]) =>
        `${/^[\w./-]+$/.test(name) ? name : JSON.stringify(name)}=${quoted(value)}`,
    )
    .join(separator);
}

export const LABELS_FORM =
  "Write labels as team=pay, env=prod. Each name comes once, and is matched exactly.";

const PAIR =
  /[\s,]*([\w./-]+|"(?:[^"\\]|\\.)+")\s*==?\s*(?:("(?:[^"\\]|\\.)+")\s*|'([^']+)'\s*|([^\s,"'=~][^,"]*))(?:,|$)/gy;

/**
 * The reverse of `formatLabels`, which also takes the quotes, braces and `==` of Prometheus and
 * kubectl. Gives nothing for what is no exact match, such as `!=`, `=~` or two values of one name.
 */
export function parseLabels(text: string): Labels | undefined {
  const list = text.trim().replace(/^\{(.*)\}$/s, "$1");
  const labels = new Map<string, string>();
  let read = 0;
  for (const [pair, key = "", json, quoted, bare = ""] of list.matchAll(PAIR)) {
    const value = json === undefined ? (quoted ?? bare.trim()) : unquote(json);
    const name = key.startsWith('"') ? unquote(key) : key;
    if (name === undefined || value === undefined || (labels.get(name) ?? value) !== value)
      return undefined;
    labels.set(name, value);
    read += pair.length;
  }
  return /^[\s,]*$/.test(list.slice(read)) ? Object.fromEntries(labels) : undefined;
}

function unquote(json: string): string | undefined {
  try {
    return JSON.parse(json) as string;
  } catch {
    return undefined;
  }
}

/** The value of a label. A name such as `constructor` is one like any other. */
export function labelOf(labels: Labels | undefined, name: string): string | undefined {
  return labels && Object.hasOwn(labels, name) ? labels[name] : undefined;
}

export interface LabelGroup<Item> {
  /** "team=pay", or "No team". */
  title: string;
  items: Item[];
}

/**
 * Items by their value of one label, each in the order that it had. The groups are in order of
 * value, with the unlabelled last, or else in that of their first items, which keeps the worst first.
 */
export function groupByLabel<Item>(
  items: readonly Item[],
  name: string,
  labelsOf: (item: Item) => Labels | undefined,
  order: "value" | "first",
): LabelGroup<Item>[] {
  const groups = [...groupBy(items, (item) => labelOf(labelsOf(item), name))];
  if (order === "value") {
    groups.sort(
      ([a], [b]) =>
        Number(a === undefined) - Number(b === undefined) || compareNames(a ?? "", b ?? ""),
    );
  }
  return groups.map(([value, items]) => ({ title: groupTitle(name, value), items }));
}

export function groupTitle(name: string, value: string | undefined): string {
  return value === undefined ? `No ${name}` : `${name}=${value}`;
}
