import { z } from "zod";
import { configSchema } from "./config-schema";
import { DESCRIPTIONS } from "./descriptions";

type Schema = z.core.JSONSchema.JSONSchema;
type Part = Schema | boolean;

const VARIABLE = { $ref: "#/definitions/variable" };
const DEFAULT_CHECK = { $ref: "#/properties/defaultCheck" };

/** The config's schema for editors, which see the file before its variables are expanded. */
export function jsonSchema(): Schema {
  const { $schema, ...root } = z.toJSONSchema(configSchema({ dir: "/", env: process.env }), {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
  });
  return {
    $schema,
    title: "Watchglass config",
    ...asWritten(root, []),
    type: ["object", "null"],
    patternProperties: { "^x-": { description: "Ignored, so that it can hold YAML anchors." } },
    definitions: { variable: { type: "string", pattern: "\\$\\{.+\\}" } },
  };
}

/** Widens a schema to what the loader takes, and describes its keys. */
function asWritten(schema: Schema, path: string[]): Schema {
  const { anyOf, items, properties, required = [] } = schema;
  if (anyOf) return { ...schema, anyOf: anyOf.map((choice) => asWritten(choice, path)) };
  if (isSchema(items)) return { ...schema, items: asWritten(items, path) };
  if (properties) {
    const described = Object.entries(properties).map(([key, part]): [string, Part] => [
      key,
      isSchema(part) ? property(part, [...path, key], required.includes(key)) : part,
    ]);
    return { ...schema, properties: Object.fromEntries(described) };
  }
  const takesAnyText = [schema.type ?? "string"].flat().includes("string") && !isNarrowed(schema);
  return takesAnyText ? schema : { anyOf: [schema, VARIABLE] };
}

/** A key with no value is the same as leaving it out. */
function property(
  { default: value, ...schema }: Schema,
  path: string[],
  required: boolean,
): Schema {
  const about = { description: DESCRIPTIONS.get(path.join(".")), default: value };
  // It is long, and may be written in three places.
  if (path.length > 1 && path.at(-1) === "defaultCheck")
    return { ...about, anyOf: [DEFAULT_CHECK] };
  const written = asWritten(schema, path);
  if (required || !(written.type ?? written.anyOf)) return { ...about, ...written };
  return { ...about, anyOf: [...(written.anyOf ?? [written]), { type: "null" }] };
}

function isNarrowed(schema: Schema): boolean {
  return ["enum", "const", "pattern"].some((keyword) => keyword in schema);
}

function isSchema(part: Part | Part[] | undefined): part is Schema {
  return typeof part === "object" && !Array.isArray(part);
}
