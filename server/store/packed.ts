import { isAscii } from "node:buffer";
import { gunzipSync, gzipSync } from "node:zlib";
import { toSnapshot, type State } from "@/lib/core/state";
import { isRecord } from "../config/data-path";
import type { Steps } from "../util/steps";

const ROWS_AT_A_TIME = 1000;
const PIECE_CHARS = 256 * 1024;

/** Checkpoints, baselines and roll-ups are large and repetitive, so they are stored as gzipped JSON. */
export function pack(value: unknown): Buffer {
  return zip(inAscii(JSON.stringify(value)));
}

export function unpack(bytes: Buffer): unknown {
  const text = gunzipSync(bytes, { chunkSize: Math.max(16 * bytes.length, 1024) });
  // Latin-1 is only copied, where UTF-8 is decoded.
  return JSON.parse(text.toString(isAscii(text) ? "latin1" : "utf8"));
}

/** One arrow in a text would have all of it decoded, and held at two bytes to a character. */
function inAscii(json: string): string {
  return json.replace(
    /[^\0-\x7f]/g,
    (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The same, a piece at a time. Gzipped pieces, joined, unpack as one text. */
export function* packInSteps(value: unknown): Steps<Buffer> {
  const pieces: Buffer[] = [];
  for (const text of jsonPieces(value)) {
    if (pieces.length > 0) yield;
    pieces.push(zip(inAscii(text)));
  }
  return Buffer.concat(pieces);
}

export function packState(state: State): Steps<Buffer> {
  return packInSteps(toSnapshot(state));
}

/** A list, or an object with long lists in it, as JSON in pieces that are each quick to make. */
export function* jsonPieces(value: unknown): Generator<string> {
  let text = "";
  for (const part of jsonParts(value)) {
    text += part;
    if (text.length < PIECE_CHARS) continue;
    yield text;
    text = "";
  }
  if (text !== "") yield text;
}

function* jsonParts(value: unknown): Generator<string> {
  if (isLong(value)) {
    for (let start = 0; start < value.length; start += ROWS_AT_A_TIME) {
      yield start === 0 ? "[" : ",";
      yield JSON.stringify(value.slice(start, start + ROWS_AT_A_TIME)).slice(1, -1);
    }
    yield "]";
  } else if (isRecord(value) && Object.values(value).some(isLong)) {
    const fields = Object.entries(value).filter(([, field]) => field !== undefined);
    for (const [index, [name, field]] of fields.entries()) {
      yield `${index === 0 ? "{" : ","}${JSON.stringify(name)}:`;
      yield* jsonParts(field);
    }
    yield "}";
  } else yield JSON.stringify(value);
}

function isLong(value: unknown): value is unknown[] {
  return Array.isArray(value) && value.length > ROWS_AT_A_TIME;
}

function zip(text: string): Buffer {
  return gzipSync(text, { level: 1 });
}
