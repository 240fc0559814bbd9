/** The way to a value in unvalidated data: `["etcd", 0, "name"]`. */
export type DataPath = readonly PropertyKey[];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(data: unknown, path: DataPath): unknown {
  return path.reduce<unknown>(
    (parent, key): unknown =>
      typeof parent === "object" && parent !== null && Object.hasOwn(parent, key)
        ? Reflect.get(parent, key)
        : undefined,
    data,
  );
}

export function startsWith(path: DataPath, start: DataPath): boolean {
  return start.every((key, index) => key === path[index]);
}

/** `etcd[0].name`. A key may be a mistyped secret, so only the part that looks like a key shows. */
export function formatPath(path: DataPath): string {
  return path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${showKey(String(key))}`))
    .join("")
    .replace(/^\./, "");
}

function showKey(key: string): string {
  const isAddress = /^(\[[\da-f:]+\]|[\w-]+(\.[\w-]+)+|localhost):\d+$/i.test(key);
  return isAddress ? key : key.replace(/[^\w.-].*/s, "…");
}

/** Copies data, with each value that is neither a list nor a map passed through `leaf`. */
export function mapLeaves(
  data: unknown,
  leaf: (value: unknown, path: DataPath) => unknown,
  rename: (key: string, path: DataPath) => string = (key) => key,
): unknown {
  function copy(value: unknown, path: DataPath): unknown {
    if (Array.isArray(value)) return value.map((item, index) => copy(item, [...path, index]));
    if (!isRecord(value)) return leaf(value, path);
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [rename(key, path), copy(item, [...path, key])]),
    );
  }
  return copy(data, []);
}
