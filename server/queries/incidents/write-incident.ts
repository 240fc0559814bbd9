import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import {
  INCIDENT_FORMAT,
  INCIDENT_LIMITS,
  INCIDENT_VERSION,
  type IncidentHead,
} from "@/lib/protocol/incident";
import type { Slice } from "@/lib/protocol/slice";
import { mebibytes, Refusal } from "@/server/util/errors";

const CHUNK_BYTES = 256 * 1024;

export function tooLong(): Refusal {
  const { bytes, compressedBytes } = INCIDENT_LIMITS;
  return new Refusal(
    "too-large",
    `the range holds more than an incident file may (${mebibytes(bytes)}, and ` +
      `${mebibytes(compressedBytes)} when compressed): choose a shorter one`,
  );
}

/** Gzipped JSON lines. It refuses to make a file that could not be read again. */
export async function writeIncident(head: IncidentHead, slice: Slice): Promise<Buffer> {
  const file = await pipeline(chunks(lines(head, slice)), createGzip(), buffer);
  if (file.length > INCIDENT_LIMITS.compressedBytes) throw tooLong();
  return file;
}

function* lines({ title, from, to, createdAt }: IncidentHead, slice: Slice): Generator<object> {
  yield { format: INCIDENT_FORMAT, version: INCIDENT_VERSION, title, from, to, createdAt };
  let records = 0;
  for (const [kind, rows] of Object.entries(slice) as [string, unknown[]][]) {
    for (const row of rows) yield [kind, row];
    records += rows.length;
  }
  yield ["end", records];
}

function* chunks(values: Iterable<object>): Generator<string> {
  let chunk = "";
  let total = 0;
  for (const value of values) {
    const line = `${JSON.stringify(value)}\n`;
    const size = Buffer.byteLength(line);
    total += size;
    if (size > INCIDENT_LIMITS.lineBytes || total > INCIDENT_LIMITS.bytes) throw tooLong();
    chunk += line;
    if (chunk.length < CHUNK_BYTES) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}
