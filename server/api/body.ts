import type { Context } from "hono";
import type { z } from "zod";
import { parseJson } from "../util/parse";
import { HttpError, parseInput } from "./http-error";

const MAX_JSON_BYTES = 64 * 1024;

/** Stops reading as soon as the body is known to be too large. */
export async function readBody(c: Context, maxBytes: number, tooLarge: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  if (Number(c.req.header("content-length")) > maxBytes) throw new HttpError(413, tooLarge);
  for await (const chunk of (c.req.raw.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > maxBytes) throw new HttpError(413, tooLarge);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The body may be left out where the schema has a default for all of it. */
export async function readJson<Input>(c: Context, schema: z.ZodType<Input>): Promise<Input> {
  const body = await readBody(c, MAX_JSON_BYTES, "the body may be at most 64 KiB");
  const absent = body.length === 0 ? schema.safeParse(undefined) : undefined;
  if (absent?.success) return absent.data;
  const input = parseJson(body.toString());
  if (input === undefined) throw new HttpError(400, "the body must be JSON");
  return parseInput(schema, input);
}
