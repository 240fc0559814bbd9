import { isIP } from "node:net";
import { z } from "zod";
import { isRecord, valueAt, type DataPath } from "./data-path";

/** YAML reads `name: 2024` as a number, and whoever wrote it meant the text. */
export const text = z.union([z.string(), z.number().transform(String)], "must be text");

export function matching(pattern: RegExp, rule: string) {
  return text.pipe(z.string().trim().regex(pattern, rule));
}

export const nonEmptyText = matching(/^\P{Cc}+$/u, "must be one line of text, and not empty");

/** Empty text counts as absent, so that `${VAR:-}` can leave a key unset. */
export function optional<Output>(schema: z.ZodType<Output>) {
  return z.preprocess((value) => (value === "" ? undefined : value), schema.optional()).optional();
}

/** A variable always gives text, and YAML 1.1 tools write `yes` and `no`. */
export const toggle = z.union(
  [z.boolean(), z.stringbool({ truthy: ["true", "yes", "on"], falsy: ["false", "no", "off"] })],
  "must be true or false",
);

function splitAt(separator: string) {
  return (value: unknown) =>
    typeof value === "string" ? value.split(separator).filter((part) => part.trim()) : value;
}

/** A JSON Schema is drawn from what follows a `preprocess`, and would know only of the list. */
function orText<Schema extends z.ZodType>(list: Schema): Schema {
  return list.meta({ type: ["array", "string"] });
}

/** One value, or a list of them. */
export function oneOrMore<Output>(item: z.ZodType<Output>, separator: string) {
  return orText(z.preprocess(splitAt(separator), z.array(item).min(1, "must not be empty")));
}

/** A list that may be empty, or text with commas, which is how a variable holds a list. */
export function listOf<Output>(item: z.ZodType<Output>) {
  return orText(z.preprocess(splitAt(","), z.array(item)));
}

function isRange(range: string): boolean {
  const [, address = "", bits = "0"] = /^([^/%]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const family = isIP(address);
  return family !== 0 && Number(bits) <= (family === 4 ? 32 : 128);
}

export const addressRange = text.pipe(
  z.string().trim().refine(isRange, "must be an IP address or a CIDR range, such as 10.0.0.0/8"),
);

export const webUrl = text.transform((given, context) => {
  const parsed = URL.parse(given.trim());
  if (parsed && /^https?:$/.test(parsed.protocol)) return parsed.href;
  context.addIssue("must be an http:// or https:// URL");
  return z.NEVER;
});

/** A fault names no key: in `{ Authorization: ab,cd }`, YAML takes half a secret for one. */
export function textMap(isKey: (key: string) => boolean, valuePattern: RegExp, rule: string) {
  return z
    .unknown()
    .meta({ type: "object", additionalProperties: { type: ["string", "number"] } })
    .transform((map, context): Record<string, string> => {
      const pairs = Object.entries(isRecord(map) ? map : {}).map(
        ([key, value]) => [key, text.safeParse(value).data?.trim() ?? ""] as const,
      );
      const isValid = pairs.every(([key, value]) => isKey(key) && valuePattern.test(value));
      if (!isRecord(map) || !isValid) context.addIssue(rule);
      return Object.fromEntries(pairs);
    });
}

export type Complain = (path: DataPath, rule: string) => void;

/**
 * A rule about several keys. It runs even when some of them are invalid, so that all problems are
 * reported at once, and must therefore trust nothing about its input.
 */
export function acrossKeys(rule: (value: Record<string, unknown>, complain: Complain) => void) {
  return z.superRefine<unknown>(
    (value, context) => {
      if (isRecord(value)) rule(value, complainTo(context));
    },
    { when: () => true },
  );
}

/** No two items of a list may have the same `key`, or the same `fallback` in its absence. */
export function unique(key: string, fallback = key) {
  return z.superRefine<unknown>(
    (items, context) => {
      if (!Array.isArray(items)) return;
      const names = items.map((item) => valueAt(item, [key]) ?? valueAt(item, [fallback]));
      const firsts = new Map<unknown, number>();
      names.forEach((name, index) => {
        const first = firsts.get(name) ?? index;
        firsts.set(name, first);
        if (typeof name !== "string" || first === index) return;
        const note = fallback === key ? "" : ` (it defaults to the ${fallback})`;
        const rule = `must be unique, and item ${first + 1} of this list has the same ${key}`;
        complainTo(context)([index, key], rule + note);
      });
    },
    { when: () => true },
  );
}

function complainTo(context: z.RefinementCtx): Complain {
  return (path, message) => context.addIssue({ code: "custom", path: [...path], message });
}

export const postgresUrl = text.transform((given, context) => {
  const parsed = URL.parse(given.trim());
  // A password with a bare / or # would parse, with a part of it taken for the host.
  const isWhole = parsed && !`${parsed.pathname}${parsed.hash}`.includes("@") && !parsed.hash;
  if (isWhole && /^postgres(ql)?:$/.test(parsed.protocol) && parsed.pathname.length > 1) {
    return parsed.href;
  }
  context.addIssue(
    "must be a URL such as postgres://user:password@host:5432/database, with any / # or ? in the password %-escaped",
  );
  return z.NEVER;
});
