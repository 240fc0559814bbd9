import { randomInt } from "node:crypto";
import { crc32 } from "node:zlib";
import type { Summary } from "@/lib/model/fields";
import { childPath } from "@/lib/kinds/watch/diff-summaries";
import { isSafeText, isSecretName } from "./safe-values";

const MOST_DEPTH = 32;
const LONGEST_TEXT = 200;
const LONGEST_LIST = 20;
/** The key under which a list's items stand, by their names. */
const ITEMS = "[]";
/** It lasts as long as the process. No checksum is ever written down or sent. */
const SEED = randomInt(2 ** 32);

type Json = Summary[string];

/**
 * An object's shape: a value that may be shown stands in an array, and any other as its checksum.
 * That is enough to tell later what changed.
 */
type Node = number | [Json] | { [name: string]: Node };

export interface OutlineRules {
  /** The paths of fields that change with every write, and so tell nothing. */
  isNoise: (parent: string, name: string, depth: number) => boolean;
  /** Whether no value of the object may be shown. */
  isSecret: boolean;
  /** The name that an item of a list goes by. */
  nameOf: (item: Record<string, unknown>, list: string) => unknown;
  /** The texts that its summary shows already. */
  summary: Summary | undefined;
  /** Whether the config asks for the text at a path. */
  isAskedFor: ((path: string) => boolean) | undefined;
}

/** One field that differs. A side that is absent had no such field, and one without `value` is hidden. */
export interface Difference {
  steps: Step[];
  before?: { value?: Json };
  after?: { value?: Json };
}

export interface Step {
  name: string;
  isItem: boolean;
}

/** As text, which takes a fraction of the memory that objects would. */
export function outline(object: Record<string, unknown>, rules: OutlineRules): string {
  const { isNoise, isSecret, nameOf, isAskedFor } = rules;
  const listed = new Set(textsOf(rules.summary));

  function isSafe(value: unknown, parent: string, path: string): boolean {
    if (typeof value !== "string") return true;
    if (value.length > LONGEST_TEXT) return false;
    return isSafeText(value, parent) || listed.has(value) || isAskedFor?.(path) === true;
  }

  /** `path` is kept only where the config has a use for it. */
  function walk(
    value: unknown,
    names: [parent: string, own: string],
    hidden: boolean,
    path: string,
    depth: number,
  ): string {
    const [parent, own] = names;
    const isPlainList = Array.isArray(value) && !value.some(isNested);
    if (!isNested(value) || isPlainList || depth > MOST_DEPTH) {
      const values = isPlainList ? (value as unknown[]) : [value];
      const isShown =
        !hidden &&
        depth <= MOST_DEPTH &&
        values.length <= LONGEST_LIST &&
        values.every((each) => isSafe(each, parent, path));
      const text = JSON.stringify(value);
      return isShown ? `[${text}]` : String(crc32(text, SEED));
    }
    const isItem = Array.isArray(value);
    const children = isItem
      ? named(value, own, hidden && own !== "env" ? undefined : nameOf)
      : Object.entries(value);
    const parts = [];
    // In `{ key: "password", value: 1234 }`, the name of the value stands beside it.
    const isPair =
      !isItem && [value.name, value.key].some((it) => typeof it === "string" && hides(it));
    for (const [name, child] of children) {
      if (!isItem && isNoise(own, name, depth)) continue;
      const isHidden = hidden || hides(name) || (isPair && name === "value");
      const next = isAskedFor ? childPath(path, name, isItem) : "";
      parts.push(
        `${JSON.stringify(name)}:${walk(child, isItem ? names : [own, name], isHidden, next, depth + 1)}`,
      );
    }
    return isItem ? `{"${ITEMS}":{${parts.join()}}}` : `{${parts.join()}}`;
  }
  return walk(object, ["", ""], isSecret, "", 0);
}

/** By index, unless every item has a name of its own. */
function named(items: unknown[], list: string, nameOf: OutlineRules["nameOf"] | undefined) {
  const names = items.map((item) =>
    isNested(item) && !Array.isArray(item) ? nameOf?.(item, list) : undefined,
  );
  const usable = names.flatMap((name) =>
    (typeof name === "string" && name.length <= LONGEST_TEXT) || typeof name === "number"
      ? String(name)
      : [],
  );
  const isNamed = new Set(usable).size === items.length;
  return items.map((item, index): [string, unknown] => [
    (isNamed ? usable[index] : undefined) ?? String(index),
    item,
  ]);
}

const verdicts = new Map<string, boolean>();

/** The same few hundred names come up in every object. */
function hides(name: string): boolean {
  let verdict = verdicts.get(name);
  if (verdict === undefined) {
    if (verdicts.size >= 10_000) verdicts.clear();
    verdicts.set(name, (verdict = isSecretName(name)));
  }
  return verdict;
}

function isNested(value: unknown): value is Record<string, unknown> | unknown[] {
  return typeof value === "object" && value !== null;
}

function textsOf(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return isNested(value) ? Object.values(value).flatMap(textsOf) : [];
}

export function differences(before: string, after: string): Difference[] {
  const found: Difference[] = [];
  function compare(old: Node | undefined, now: Node | undefined, steps: Step[]): void {
    const [was, is] = [childrenOf(old), childrenOf(now)];
    const [from, to] = [was ? undefined : old, is ? undefined : now];
    if (checksumOf(from) !== checksumOf(to))
      found.push({ steps, before: sideOf(from), after: sideOf(to) });
    if (!was && !is) return;

    const names = new Set([...(is?.keys() ?? []), ...(was?.keys() ?? [])]);
    // An empty object can mean much, as a plugin with its defaults does.
    if (names.size === 0 && from === undefined && to === undefined && (!was || !is)) {
      found.push({ steps, before: was && { value: {} }, after: is && { value: {} } });
    }
    for (const name of names) {
      const [a, b] = [was?.get(name), is?.get(name)];
      if (isSame(a?.node, b?.node)) continue;
      compare(a?.node, b?.node, [...steps, { name, isItem: (b ?? a)?.isItem ?? false }]);
    }
  }
  if (before !== after) compare(JSON.parse(before) as Node, JSON.parse(after) as Node, []);
  return found;
}

/** Most of an object is as it was, and this passes over that part far sooner than `compare` would. */
function isSame(a: unknown, b: unknown): boolean {
  if (!isNested(a) || !isNested(b)) return a === b;
  const [one, other] = [a as Record<string, unknown>, b as Record<string, unknown>];
  const names = Object.keys(one);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    names.length === Object.keys(other).length &&
    names.every((name) => isSame(one[name], other[name]))
  );
}

function childrenOf(node: Node | undefined) {
  if (typeof node !== "object" || Array.isArray(node)) return undefined;
  const items =
    Object.keys(node).length === 1 && typeof node[ITEMS] === "object" && !Array.isArray(node[ITEMS])
      ? node[ITEMS]
      : undefined;
  return new Map(
    Object.entries(items ?? node).map(([name, child]) => [
      name,
      { node: child, isItem: items !== undefined },
    ]),
  );
}

/** The same value may be shown in one outline and hidden in the next. */
function checksumOf(leaf: Node | undefined): Node | undefined {
  return Array.isArray(leaf) ? crc32(JSON.stringify(leaf[0]), SEED) : leaf;
}

function sideOf(leaf: Node | undefined): Difference["before"] {
  if (leaf === undefined) return undefined;
  return Array.isArray(leaf) ? { value: leaf[0] } : {};
}
