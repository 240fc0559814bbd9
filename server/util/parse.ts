/** `JSON.parse` quotes its input when it fails, and that may be a secret, so its error is dropped. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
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
