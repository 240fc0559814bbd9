import { isAscii } from "node:buffer";
import { gunzipSync, gzipSync } from "node:zlib";
import { toSnapshot, type State } from "@/lib/core/state";
import type { Steps } from "../util/steps";

const ROWS_AT_A_TIME = 1000;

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

/** Packs a snapshot a piece at a time. Gzipped pieces, joined, unpack as one text. */
export function* packState(state: State): Steps<Buffer> {
  const pieces: Buffer[] = [];
  for (const text of snapshotText(state)) {
    if (pieces.length > 0) yield;
    pieces.push(zip(text));
  }
  return Buffer.concat(pieces);
}

/** A state's snapshot as JSON, in pieces that are each quick to make. */
export function* snapshotText(state: State): Generator<string> {
  const { nodes, upstreams, ...rest } = toSnapshot(state);
  let text = JSON.stringify(rest).slice(0, -1);
  for (const [table, rows] of Object.entries({ upstreams, nodes })) {
    text += `,"${table}":[`;
    for (let start = 0; start < rows.length; start += ROWS_AT_A_TIME) {
      if (start > 0) {
        yield text;
        text = ",";
      }
      text += JSON.stringify(rows.slice(start, start + ROWS_AT_A_TIME)).slice(1, -1);
    }
    text += "]";
  }
  yield `${text}}`;
}

function zip(text: string): Buffer {
  return gzipSync(text, { level: 1 });
}
