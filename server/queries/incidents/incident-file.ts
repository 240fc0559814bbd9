import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { z } from "zod";
import type { Note } from "@/lib/model/note";
import {
  INCIDENT_FORMAT,
  INCIDENT_LIMITS,
  INCIDENT_VERSION,
  incidentHead,
  type IncidentHead,
} from "@/lib/protocol/incident";
import type { SliceRow } from "@/lib/protocol/slice";
import { formatNumber } from "@/lib/util/format";
import type { Mark } from "@/server/store/journal";
import { jsonPieces } from "@/server/store/packed";
import { errorCode, mebibytes, Refusal } from "@/server/util/errors";
import { parseJson, readUpTo, splitLines } from "@/server/util/parse";
import { damaged, parse, parseRow } from "./parse-row";

const stamp = z.object({ format: z.literal(INCIDENT_FORMAT), version: z.int().positive() });
/** Far more than a title and three times can take. */
const HEAD_BYTES = 64 * 1024;
const CHUNK_BYTES = 64 * 1024;

const foreign = () => new Refusal("invalid", "this is not a Watchglass incident file");

export function assertSize(compressedBytes: number): void {
  const limit = INCIDENT_LIMITS.compressedBytes;
  if (compressedBytes <= limit) return;
  throw new Refusal("too-large", `an incident file may be at most ${mebibytes(limit)}`);
}

/** Reads only the first line. */
export async function readHead(file: Buffer): Promise<IncidentHead> {
  for await (const { text } of splitLines(unpacked(file), HEAD_BYTES, foreign)) {
    return parseHead(text);
  }
  throw foreign();
}

/** Checks each line as it gives it. That the file is whole is known only once the last is given. */
export async function* readRows(file: Buffer): AsyncGenerator<SliceRow> {
  const order = new Order(await readHead(file));
  await assertWithinLimits(file);
  const { lineBytes } = INCIDENT_LIMITS;
  let number = 0;
  let endsAt: number | undefined;
  for await (const { text, terminated } of splitLines(unpacked(file), lineBytes, longLine)) {
    if (text === "" && !terminated) break;
    if (++number === 1) continue;
    const row = parseRow(text, number);
    if (row[0] === "end") endsAt = row[1] + 2;
    else yield order.checked(row);
  }
  if (endsAt !== number) throw damaged("it is truncated, or lines have been added or removed");
  order.assertStarted();
}

/** Holds the rows to an order in which they can be replayed. */
class Order {
  private last: Record<"checkpoints" | "marks" | "events", Mark> | undefined;
  private marks = 0;

  constructor(private readonly head: IncidentHead) {
    if (Date.parse(head.from) > Date.parse(head.to)) throw damaged("it ends before it begins");
  }

  checked(line: SliceRow): SliceRow {
    const [kind, row] = line;
    if (kind !== "checkpoints" && kind !== "marks" && kind !== "events") return line;
    const mark = kind === "marks" ? row : { seq: row.seq, at: Date.parse(row.at) };
    if (!this.last && kind === "checkpoints" && mark.at <= Date.parse(this.head.from)) {
      this.last = { checkpoints: mark, marks: mark, events: mark };
      return line;
    }
    const last = this.assertStarted();
    if (mark.seq <= last[kind].seq || mark.at < last[kind].at) {
      throw damaged("its events are out of order");
    }
    last[kind] = mark;
    if (kind !== "events" && ++this.marks > INCIDENT_LIMITS.marks) {
      const most = formatNumber(INCIDENT_LIMITS.marks);
      throw new Refusal("too-large", `the file has more than ${most} checkpoints and marks`);
    }
    return line;
  }

  assertStarted() {
    if (!this.last) throw damaged("it has no starting state");
    return this.last;
  }
}

async function* unpacked(file: Buffer): AsyncGenerator<Buffer> {
  assertSize(file.length);
  if (file[0] !== 0x1f || file[1] !== 0x8b) throw foreign();
  try {
    yield* createGunzip({ chunkSize: CHUNK_BYTES }).end(file) as AsyncIterable<Buffer>;
  } catch (error) {
    const isCutOff = errorCode(error) === "Z_BUF_ERROR";
    throw damaged(isCutOff ? "it is truncated" : "its compressed data is corrupt");
  }
}

/** Unpacking is quick beside parsing, so a file that is too large or cut off is refused first. */
async function assertWithinLimits(file: Buffer): Promise<void> {
  const gauge = new Gauge();
  for await (const chunk of unpacked(file)) {
    const excess = gauge.add(chunk);
    if (excess) throw excess;
  }
}

const [NEWLINE, COMMA, BRACKET, BRACE] = [0x0a, 0x2c, 0x5b, 0x7b];

/** Measures a file's text against the limits, in the same way when it is written as when it is read. */
class Gauge {
  private bytes = 0;
  private line = { bytes: 0, values: 0 };

  /** A line that lies within one chunk is taken to be short. */
  add(chunk: Buffer): Refusal | undefined {
    this.bytes += chunk.length;
    if (this.bytes > INCIDENT_LIMITS.bytes) return oversized("the file", INCIDENT_LIMITS.bytes);
    const end = chunk.indexOf(NEWLINE);
    const excess = this.extendLine(end < 0 ? chunk : chunk.subarray(0, end));
    if (excess ?? end < 0) return excess;
    this.line = { bytes: 0, values: 0 };
    return this.extendLine(chunk.subarray(chunk.lastIndexOf(NEWLINE) + 1));
  }

  /** Two bytes of JSON can be sixty in memory, so a line's length does not say what it will take. */
  private extendLine(piece: Buffer): Refusal | undefined {
    let { values } = this.line;
    for (let at = piece.length - 1; at >= 0; at--) {
      const byte = piece[at];
      if (byte === COMMA || byte === BRACKET || byte === BRACE) values++;
    }
    this.line = { bytes: this.line.bytes + piece.length, values };
    if (this.line.bytes > INCIDENT_LIMITS.lineBytes) return longLine();
    if (values <= INCIDENT_LIMITS.lineValues) return undefined;
    const most = formatNumber(INCIDENT_LIMITS.lineValues);
    return new Refusal("too-large", `a line of the file holds more than ${most} values`);
  }
}

const longLine = () => oversized("a line of the file", INCIDENT_LIMITS.lineBytes);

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
  return parse(incidentHead, value, { number: 1, isLong: false });
}

export function tooLong(): Refusal {
  const { bytes, compressedBytes } = INCIDENT_LIMITS;
  return new Refusal(
    "too-large",
    `the range holds more than an incident file may (${mebibytes(bytes)}, and ` +
      `${mebibytes(compressedBytes)} when compressed): choose a shorter one`,
  );
}

type Rows = Iterable<SliceRow> | AsyncIterable<SliceRow>;

/** Gzipped JSON lines. It refuses to make a file that could not be read again. */
export function writeIncident(head: IncidentHead, rows: Rows, signal?: AbortSignal) {
  async function gather(zipped: AsyncIterable<Buffer>): Promise<Buffer> {
    const { bytes, whole } = await readUpTo(zipped, INCIDENT_LIMITS.compressedBytes);
    if (!whole) throw tooLong();
    return bytes;
  }
  return pipeline(chunksOf(head, rows), createGzip({ chunkSize: CHUNK_BYTES }), gather, { signal });
}

async function* chunksOf({ title, from, to, createdAt }: IncidentHead, rows: Rows) {
  const gauge = new Gauge();
  const head = { format: INCIDENT_FORMAT, version: INCIDENT_VERSION, title, from, to, createdAt };
  let text = `${JSON.stringify(head)}\n`;
  function* take(): Generator<Buffer> {
    const bytes = Buffer.from(text);
    text = "";
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
      const chunk = bytes.subarray(start, start + CHUNK_BYTES);
      if (gauge.add(chunk)) throw tooLong();
      yield chunk;
    }
  }
  let [count, marks] = [0, 0];
  for await (const row of rows) {
    count++;
    if (row[0] === "marks" || row[0] === "checkpoints") marks++;
    if (marks > INCIDENT_LIMITS.marks) throw tooLong();
    if (row[0] === "checkpoints") {
      text += '["checkpoints",';
      for (const piece of jsonPieces(row[1])) {
        text += piece;
        yield* take();
      }
      text += "]\n";
    } else text += `${JSON.stringify(row)}\n`;
    if (text.length >= CHUNK_BYTES) yield* take();
  }
  text += `${JSON.stringify(["end", count])}\n`;
  yield* take();
}

/** A file without one note, and with others. */
export async function renoted(bytes: Uint8Array, without: string | undefined, added: Note[]) {
  const file = asBuffer(bytes);
  async function* rows(): AsyncGenerator<SliceRow> {
    for await (const row of readRows(file)) {
      if (row[0] !== "notes" || row[1].id !== without) yield row;
    }
    for (const note of added) yield ["notes", note];
  }
  return writeIncident(await readHead(file), rows());
}

/** A `Buffer` arrives from another thread as plain bytes. */
export function asBuffer({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}
