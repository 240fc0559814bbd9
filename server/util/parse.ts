import type { z } from "zod";

/** A field that is left out when it has the wrong type, so that it cannot hide the rest. */
export function lenient<Schema extends z.ZodType>(schema: Schema) {
  return schema.optional().catch(undefined);
}

/** `JSON.parse` quotes its input when it fails, and that may be a secret, so its error is dropped. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Reads a body, and hangs up as soon as it is over `maxBytes`. What is kept is then not `whole`. */
export async function readUpTo(
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  maxBytes: number,
  onChunk?: () => void,
): Promise<{ bytes: Buffer; whole: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    onChunk?.();
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, maxBytes)), whole: size <= maxBytes };
}

const NEWLINE = 0x0a;

/**
 * Yields each line, and lastly what follows the final newline. It splits
 * bytes and decodes afterwards, because a chunk may end in the middle of a character.
 */
export async function* splitLines(
  chunks: AsyncIterable<Buffer>,
  maxBytes: number,
  tooLong: () => Error,
): AsyncGenerator<{ text: string; terminated: boolean }> {
  let pieces: Buffer[] = [];
  let size = 0;
  const keep = (piece: Buffer) => {
    pieces.push(piece);
    size += piece.length;
    if (size > maxBytes) throw tooLong();
  };
  const take = () => {
    const text = Buffer.concat(pieces).toString();
    pieces = [];
    size = 0;
    return text;
  };

  for await (let chunk of chunks) {
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE)) {
      keep(chunk.subarray(0, end));
      chunk = chunk.subarray(end + 1);
      yield { text: take(), terminated: true };
    }
    keep(chunk);
  }
  yield { text: take(), terminated: false };
}
