import { eventSchema } from "@/lib/core/events";
import { snapshotSchema } from "@/lib/core/state";
import { gap } from "@/lib/kinds/run/run";
import { count, isoTime } from "@/lib/model/fields";
import {
  INCIDENT_FORMAT,
  INCIDENT_LIMITS,
  INCIDENT_VERSION,
  incidentHead,
  type IncidentHead,
} from "@/lib/protocol/incident";
import { note, type Note } from "@/lib/model/note";
import { checkpointMark, objectVersion, rollupBlock, type Slice } from "@/lib/protocol/slice";
import { errorCode, mebibytes, Refusal } from "@/server/util/errors";
import { parseJson, splitLines } from "@/server/util/parse";
import { createGunzip, createGzip } from "node:zlib";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { z } from "zod";

const stamp = z.object({ format: z.literal(INCIDENT_FORMAT), version: z.int().positive() });
const rows = {
  checkpoints: snapshotSchema,
  marks: checkpointMark,
  events: eventSchema,
  objects: objectVersion,
  rollups: rollupBlock,
  gaps: gap,
  notes: note,
};
const record = z.tuple([z.enum([...(Object.keys(rows) as (keyof Slice)[]), "end"]), z.unknown()]);

const foreign = () => new Refusal("invalid", "this is not a Watchglass incident file");
const damaged = (why: string) => new Refusal("invalid", `the incident file is damaged: ${why}`);

export function assertSize(compressedBytes: number): void {
  const limit = INCIDENT_LIMITS.compressedBytes;
  if (compressedBytes <= limit) return;
  throw new Refusal("too-large", `an incident file may be at most ${mebibytes(limit)}`);
}

/** Reads only the first line. */
export async function readHead(file: Buffer): Promise<IncidentHead> {
  for await (const { text } of linesOf(file)) return parseHead(text);
  throw foreign();
}

/** Checks every line. It unpacks a piece at a time, so a large file does not hold up the probes. */
export async function readIncident(file: Buffer): Promise<{ head: IncidentHead; slice: Slice }> {
  const slice: Slice = {
    checkpoints: [],
    marks: [],
    events: [],
    objects: [],
    rollups: [],
    gaps: [],
    notes: [],
  };
  const head = await readHead(file);
  await assertUnpacks(file);
  let number = 0;
  let endsAt: number | undefined;

  for await (const { text, terminated } of linesOf(file)) {
    if (text === "" && !terminated) break;
    number += 1;
    if (number === 1) continue;
    const [kind, row] = parse(record, parseJson(text), number);
    if (kind === "end") endsAt = parse(count, row, number) + 2;
    else (slice[kind] as unknown[]).push(parse<unknown>(rows[kind], row, number));
  }
  if (endsAt !== number) throw damaged("it is truncated, or lines have been added or removed");
  assertReplayable(head, slice);
  return { head, slice };
}

function linesOf(file: Buffer): AsyncGenerator<{ text: string; terminated: boolean }> {
  const { lineBytes } = INCIDENT_LIMITS;
  return splitLines(unpacked(file), lineBytes, () => oversized("a line of the file", lineBytes));
}

async function* unpacked(file: Buffer): AsyncGenerator<Buffer> {
  assertSize(file.length);
  if (file[0] !== 0x1f || file[1] !== 0x8b) throw foreign();
  try {
    yield* createGunzip({ chunkSize: 256 * 1024 }).end(file) as AsyncIterable<Buffer>;
  } catch (error) {
    const isCutOff = errorCode(error) === "Z_BUF_ERROR";
    throw damaged(isCutOff ? "it is truncated" : "its compressed data is corrupt");
  }
}

/** Unpacking is quick beside parsing, so a file that is too large or cut off is refused first. */
async function assertUnpacks(file: Buffer): Promise<void> {
  let total = 0;
  for await (const chunk of unpacked(file)) {
    total += chunk.length;
    if (total > INCIDENT_LIMITS.bytes) throw oversized("the file", INCIDENT_LIMITS.bytes);
  }
}

function oversized(what: string, limit: number): Refusal {
  return new Refusal("too-large", `${what} is larger than ${mebibytes(limit)} after decompression`);
}

function parseHead(line: string): IncidentHead {
  const value = parseJson(line);
  const version = stamp.safeParse(value).data?.version;
  if (version === undefined) throw foreign();
  if (version > INCIDENT_VERSION) {
    const message = `the file has format version ${version}, and this release reads up to ${INCIDENT_VERSION}`;
    throw new Refusal("invalid", message);
  }
  return parse(incidentHead, value, 1);
}

function parse<Value>(schema: z.ZodType<Value>, value: unknown, line: number): Value {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const field = parsed.error.issues[0]?.path.join(".").slice(0, 100);
  throw damaged(`line ${line} is not valid${field ? ` at ${field}` : ""}`);
}

function assertReplayable({ from, to }: IncidentHead, { checkpoints, marks, events }: Slice): void {
  const [start] = checkpoints;
  if (!start || Date.parse(start.at) > Date.parse(from)) throw damaged("it has no starting state");
  if (Date.parse(from) > Date.parse(to)) throw damaged("it ends before it begins");
  const marked = marks.map(({ seq, at }) => ({ seq, at: isoTime(at) }));
  for (const run of [checkpoints, [start, ...marked], [start, ...events]]) {
    const isOrdered = run.every(({ seq, at }, index) => {
      const before = run[index - 1];
      return !before || (before.seq < seq && Date.parse(before.at) <= Date.parse(at));
    });
    if (!isOrdered) throw damaged("its events are out of order");
  }
}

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

/** A file without one note, and with others. */
export async function renoted(file: Uint8Array, without: string | undefined, added: Note[]) {
  const { head, slice } = await readIncident(asBuffer(file));
  const notes = [...slice.notes.filter(({ id }) => id !== without), ...added];
  return writeIncident(head, { ...slice, notes });
}

/** A `Buffer` arrives from another thread as plain bytes. */
export function asBuffer({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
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
