import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { parseJson } from "@/server/util/parse";
import { deadline, scoped } from "@/server/util/signals";

export const TIMEOUT_MS = 3000;
/** Room for some 100,000 nodes. */
const MAX_MIB = 16;

/** Asks a Control API for its health checkers. No error quotes what it answered. */
export function fetchReport(base: string, signal: AbortSignal): Promise<unknown> {
  return scoped(signal, async (scope) => {
    deadline(scope, TIMEOUT_MS, `no full answer within ${TIMEOUT_MS / 1000} s`);
    const request = (base.startsWith("https:") ? https : http).get(`${base}/v1/healthcheck`, {
      // A connection that is kept would stay with one worker, and an old gateway's workers differ.
      agent: false,
      // With text/html anywhere in this header, the answer is a page.
      headers: { accept: "application/json" },
      signal: scope.signal,
    });
    // Once there is a response, it is the one that reports a failure.
    request.on("error", () => undefined);
    const [response] = (await once(request, "response")) as [IncomingMessage];
    if (response.statusCode !== 200) {
      throw new Error(`/v1/healthcheck answered HTTP ${response.statusCode ?? 0}`);
    }
    return parseJson(await readBody(response));
  });
}

async function readBody(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_MIB * 2 ** 20) throw new Error(`the answer is larger than ${MAX_MIB} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
