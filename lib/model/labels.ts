import { z } from "zod";

export const LABEL_LIMITS = { count: 32, name: 128, value: 256 };

/** Whose a thing is and where it runs, in its owner's own words. */
export const labelMap = z.record(z.string(), z.string());
export type Labels = z.infer<typeof labelMap>;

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

/** "env=prod, team=pay". */
export function formatLabels(labels: Labels = {}): string {
  return Object.entries(labels)
    .map(([name, value]) => `${name}=${value}`)
    .join(", ");
}

/** The reverse of `formatLabels`, or nothing if a part has no name or no value. */
export function parseLabels(text: string): Labels | undefined {
  const pairs = text
    .split(",")
    .filter((part) => part.trim() !== "")
    .map((part) => part.split(/=(.*)/s, 2).map((word) => word.trim()));
  const isWhole = (pair: string[]): pair is [string, string] => !!pair[0] && !!pair[1];
  return pairs.every(isWhole) ? Object.fromEntries(pairs) : undefined;
}
