import { z } from "zod";

/** Whether a plugin answers every request before a node is picked, or runs code that may. */
export const answering = z.enum(["always", "perhaps"]);
export type Answering = z.infer<typeof answering>;

const absent = z.never().optional();
const anyhow = z.unknown();

/** The settings with which each lets no request go on to the upstream. */
const ALWAYS = new Map<string, z.ZodType>([
  // With `regex_uri` or `http_to_https`, some requests go on.
  ["redirect", z.object({ uri: z.string() })],
  [
    "fault-injection",
    z.object({ abort: z.object({ percentage: z.literal(100).optional(), vars: absent }) }),
  ],
  // The first rule that matches decides.
  [
    "workflow",
    z.object({
      rules: z.tuple(
        [
          z.object({
            case: absent,
            actions: z.tuple([z.tuple([z.literal("return")], anyhow)], anyhow),
          }),
        ],
        anyhow,
      ),
    }),
  ],
  ...["mocking", "public-api"].map((name) => [name, anyhow] as const),
  // These call an address of their own.
  ...[
    "ai-proxy",
    "ai-proxy-multi",
    "aws-lambda",
    "azure-functions",
    "openfunction",
    "openwhisk",
  ].map((name) => [name, anyhow] as const),
]);

/** The other phases come after a node is picked. */
const beforeNode = z.object({ phase: z.enum(["rewrite", "access"]).optional() });

const PERHAPS = new Map<string, z.ZodType>([
  ["serverless-pre-function", beforeNode],
  ["serverless-post-function", beforeNode],
  ["ext-plugin-pre-req", anyhow],
  ["ext-plugin-post-req", anyhow],
  ["mcp-bridge", anyhow],
]);

const on = z.literal(false).optional();
const enabled = z.object({ disable: on, _meta: z.object({ disable: on }).optional() });
const unfiltered = z.object({ _meta: z.object({ filter: absent }).optional() });

/** Those of an object's plugins that answer by themselves. */
export function answeringPlugins(plugins: Record<string, unknown>): Record<string, Answering> {
  const found: Record<string, Answering> = {};
  for (const [name, value] of Object.entries(plugins)) {
    // Lua does not tell `[]` from `{}`.
    const settings = Array.isArray(value) && value.length === 0 ? {} : value;
    const fits = (schema?: z.ZodType) => schema?.safeParse(settings).success;
    if (fits(ALWAYS.get(name)) && fits(enabled) && fits(unfiltered)) found[name] = "always";
    else if (fits(PERHAPS.get(name)) && fits(enabled)) found[name] = "perhaps";
  }
  return found;
}
