import { setImmediate as nextTurn } from "node:timers/promises";
import type { Context } from "hono";
import { toSnapshot, type State } from "@/lib/core/state";
import type { Reader } from "@/server/queries/queries";
import type { Question } from "@/server/queries/questions";
import { jsonPieces } from "@/server/store/packed";

/** `id` is the incident's, where the path has one. */
export type ReaderOf = (id: string) => Reader | Promise<Reader>;

/** An incident is taken whole where a range is left out. All of history is never meant. */
export type Scope = "history" | "incident";

const JSON_TYPE = { "content-type": "application/json" };

/** Sends on the answer of the queries' thread, unread. */
export async function relay(
  c: Context,
  reader: Reader,
  question: Question,
  headers: Record<string, string> = JSON_TYPE,
): Promise<Response> {
  const bytes = await reader.ask(question, c.req.raw.signal);
  // A Response copies bytes that it is given, but not those of a stream.
  const body = new ReadableStream<Uint8Array>({
    start(stream) {
      stream.enqueue(bytes);
      stream.close();
    },
  });
  return c.body(body, 200, { ...headers, "content-length": String(bytes.length) });
}

/** Only this thread has the present, so it writes that out itself, and gives way between the pieces. */
export function sendState(c: Context, state: State): Response {
  const pieces = jsonPieces(toSnapshot(state));
  const body = new ReadableStream<Uint8Array>({
    async pull(stream) {
      const piece = pieces.next();
      if (piece.done) stream.close();
      else stream.enqueue(Buffer.from(piece.value));
      await nextTurn();
    },
  });
  return c.body(body, 200, JSON_TYPE);
}

/** The headers of a file that is named after a moment, which loses what a name cannot hold. */
export function download(type: string, name: string, at: number, extension: string) {
  const time = new Date(at).toISOString().replace(/[-:]|\.\d+/g, "");
  return {
    "content-type": type,
    "content-disposition": `attachment; filename="${name}-${time}${extension}"`,
  };
}
