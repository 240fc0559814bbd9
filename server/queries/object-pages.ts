import type { WatchedObject } from "@/lib/protocol/answers";
import { routeFinder } from "@/lib/protocol/find-route";

export interface PageQuery {
  /** The last key of the page before. */
  afterKey?: string;
  limit: number;
  search?: string;
  /** Only the routes that these words name. */
  route?: string;
  /** Only the object with exactly this key. */
  key?: string;
}

export interface ObjectPage {
  objects: WatchedObject[];
  total: number;
  more: boolean;
}

/** A page of a watch's objects. Their keys are sorted only if that is needed. */
export function pageOf(
  byKey: ReadonlyMap<string, Pick<WatchedObject, "revision" | "summary">>,
  sortedKeys: () => string[],
  { afterKey, limit, search, route, key: only }: PageQuery,
): ObjectPage {
  const all = only === undefined ? sortedKeys() : [only].filter((key) => byKey.has(key));
  const needle = search?.toLowerCase();
  const named = needle ? all.filter((key) => key.toLowerCase().includes(needle)) : all;
  const isWanted = route === undefined ? undefined : routeFinder(route);
  const keys = isWanted ? named.filter((key) => isWanted(key, byKey.get(key)?.summary)) : named;
  const rest = afterKey === undefined ? keys : keys.filter((key) => key > afterKey);
  const objects = rest.slice(0, limit).flatMap((key): WatchedObject[] => {
    const entry = byKey.get(key);
    return entry ? [{ key, revision: entry.revision, summary: entry.summary }] : [];
  });
  return { objects, total: keys.length, more: rest.length > limit };
}

/** A page as the API gives it, as of the event `seq`. */
export function withCursor({ objects, total, more }: ObjectPage, seq: number) {
  const last = objects.at(-1);
  return { objects, total, cursor: more && last ? encodeCursor(last.key) : undefined, seq };
}

export function encodeCursor(key: string): string {
  return Buffer.from(key).toString("base64url");
}

export function decodeCursor(cursor: string): string {
  return Buffer.from(cursor, "base64url").toString();
}
