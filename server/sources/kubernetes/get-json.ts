import type { IncomingMessage } from "node:http";
import type { z } from "zod";
import { parseJson } from "@/server/util/parse";
import { deadline, scoped } from "@/server/util/signals";
import type { KubeApi } from "./api";
import { responseError } from "./api-error";

const MAX_ERROR_BYTES = 64 * 1024;
/** A string cannot be much longer than this. */
const MAX_JSON_BYTES = 500 * 2 ** 20;

export interface JsonOptions {
  signal: AbortSignal;
  /** How long the server may go without sending anything. */
  patienceMs: number;
  accept?: string;
}

/** Throws the server's own words unless the reply is a 200 that may be JSON. */
export async function assertOk(response: IncomingMessage): Promise<void> {
  const isPage = /html|xml/.test(response.headers["content-type"] ?? "");
  if (response.statusCode === 200 && !isPage) return;
  throw responseError(response, (await readBody(response, MAX_ERROR_BYTES)).text);
}

export function getJson<Reply>(
  api: KubeApi,
  path: string,
  schema: z.ZodType<Reply>,
  { signal, patienceMs, accept }: JsonOptions,
): Promise<Reply> {
  return scoped(signal, async (scope) => {
    const timer = deadline(scope, patienceMs, `no answer within ${patienceMs / 1000} s`);
    const response = await api.get(path, { signal: scope.signal, accept });
    await assertOk(response);
    const { text, whole } = await readBody(response, MAX_JSON_BYTES, () => timer.refresh());
    const [route] = path.split("?", 1);
    if (!whole) throw new Error(`the answer to ${route ?? path} is larger than 500 MiB`);

    const reply = schema.safeParse(parseJson(text));
    if (reply.success) return reply.data;
    throw new Error(`the answer to ${route ?? path} is not what a Kubernetes API server sends`);
  });
}

async function readBody(response: IncomingMessage, limit: number, onChunk?: () => void) {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    onChunk?.();
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return { text: Buffer.concat(chunks, Math.min(size, limit)).toString(), whole: size <= limit };
}
