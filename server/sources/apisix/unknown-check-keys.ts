import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { isRecord } from "@/server/config/data-path";
import { staticChecksSchema } from "@/server/config/upstream-schema";

interface Keys {
  properties?: Record<string, Keys>;
}

const checksKeys = z.toJSONSchema(staticChecksSchema, { io: "input" }) as Keys;

/** A sentence for each key of a stored upstream's checks that APISIX passes over in silence. */
export function unknownCheckKeys(upstream: unknown): string[] {
  if (!isRecord(upstream)) return [];
  if ("checks" in upstream) return [...new Set(walk(upstream.checks, checksKeys, "checks"))];
  return Object.keys(upstream)
    .filter((key) => isNear(key, "checks") || /^health_?checks?$/i.test(key))
    .map((key) => `${key} sets no check: did you mean checks?`);
}

function walk(value: unknown, { properties }: Keys, path: string): string[] {
  if (!properties || !isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    const known = Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (known) return walk(inner, known, `${path}.${key}`);
    const meant = suggest(key, properties);
    // A key that is like none of APISIX's may be anything, even a header with its secret.
    if (meant === undefined) return `${path} has a key that APISIX does not know, and ignores.`;
    return `${path}.${key} is ignored: did you mean ${meant}?`;
  });
}

function suggest(key: string, properties: Record<string, Keys>): string | undefined {
  const below = Object.entries(properties)
    .filter(([, block]) => Object.hasOwn(block.properties ?? {}, key))
    .map(([name]) => `${name}.${key}`);
  if (below.length > 0) return below.join(" or ");

  const names = Object.keys(properties);
  const nearest = closest(key.toLowerCase(), names);
  return isNear(key, nearest) ? nearest : names.find((name) => name.endsWith(`_${key}`));
}

function isNear(key: string, name: string): boolean {
  return distance(key.toLowerCase(), name) <= Math.max(2, name.length / 3);
}
