import { isUtf8 } from "node:buffer";
import type { IKeyValue, IRangeResponse, IWatchResponse } from "etcd3";
import { isBefore } from "@/lib/util/revision";

/** Field numbers, from etcd's rpc.proto and kv.proto. */
const KVS = 2;
const EVENTS = 11;
const EVENT = { type: 1, kv: 2 };
const KV = { key: 1, create_revision: 2, mod_revision: 3, value: 5 };

const EMPTY: Buffer = Buffer.alloc(0);

export type KeyValue = Pick<IKeyValue, keyof typeof KV>;

export function sizeOf({ key, value }: KeyValue): number {
  return key.length + value.length;
}

export interface WatchEvent {
  isPut: boolean;
  kv: KeyValue;
}

export interface WatchReply extends Omit<IWatchResponse, "events"> {
  /** Each is decoded only when its turn comes. */
  events: Iterable<WatchEvent>;
}

export interface RangeReply extends Omit<IRangeResponse, "kvs"> {
  kvs: KeyValue[];
}

type Decode = (bytes: Buffer) => object;

/**
 * Takes the keys and values of a method's replies off the library's decoder. That one is slow on
 * 64-bit numbers, and would hold the event loop for a whole catch-up batch of 1,000 revisions.
 */
export function replyDecoder(method: string, decode: Decode): Decode {
  switch (method) {
    case "/etcdserverpb.Watch/Watch":
      return (bytes) => ({
        ...decode(without(EVENTS, bytes)),
        events: each(EVENTS, bytes, readEvent),
      });
    case "/etcdserverpb.KV/Range":
      return (bytes) => ({
        ...decode(without(KVS, bytes)),
        kvs: [...each(KVS, bytes, readKeyValue)],
      });
    default:
      return decode;
  }
}

function without(field: number, bytes: Buffer): Buffer {
  const rest: Buffer[] = [];
  const reader = new FieldReader(bytes);
  while (reader.next()) if (reader.field !== field) rest.push(reader.whole());
  return Buffer.concat(rest);
}

function* each<Part>(field: number, bytes: Buffer, read: (reader: FieldReader) => Part) {
  const reader = new FieldReader(bytes);
  while (reader.next()) if (reader.field === field) yield read(reader.message());
}

function readEvent(reader: FieldReader): WatchEvent {
  let isPut = true;
  let kv: KeyValue | undefined;
  while (reader.next()) {
    if (reader.field === EVENT.type) isPut = reader.unsigned() === "0";
    else if (reader.field === EVENT.kv) kv = readKeyValue(reader.message());
  }
  if (!kv) throw new Error("etcd sent an event that has no key");
  return { isPut, kv };
}

function readKeyValue(reader: FieldReader): KeyValue {
  const kv = { key: EMPTY, create_revision: "0", mod_revision: "0", value: EMPTY };
  while (reader.next()) {
    if (reader.field === KV.key) kv.key = reader.buffer();
    else if (reader.field === KV.create_revision) kv.create_revision = reader.unsigned();
    else if (reader.field === KV.mod_revision) kv.mod_revision = reader.unsigned();
    else if (reader.field === KV.value) kv.value = reader.buffer();
  }
  return kv;
}

/** The events after a revision, in runs of about `size`. A revision is atomic, so none is cut. */
export function* wholeRevisions(events: Iterable<WatchEvent>, after: string, size: number) {
  let run: WatchEvent[] = [];
  let revision = after;
  for (const event of events) {
    const { mod_revision: next } = event.kv;
    if (!isBefore(after, next)) continue;
    if (next !== revision && run.length >= size) {
      yield { revision, run };
      run = [];
    }
    run.push(event);
    revision = next;
  }
  if (run.length > 0) yield { revision, run };
}

/**
 * An etcd key as text. Keys are bytes, so one that is not UTF-8 is spelt with `\xNN` escapes. A key
 * that already holds `\x` is escaped too, so two keys never get the same text.
 */
export function keyText(key: Buffer): string {
  const text = key.toString();
  // Decoding marks each bad byte, so a key without that mark needs no second look.
  if (!text.includes("\\x") && (!text.includes("\uFFFD") || isUtf8(key))) return text;
  return key
    .toString("latin1")
    .replace(
      /[^\x20-\x5b\x5d-\x7e]/g,
      (byte) => `\\x${Buffer.from(byte, "latin1").toString("hex")}`,
    );
}

const WIRE = { varint: 0, fixed64: 1, delimited: 2, fixed32: 5 };

/** Steps through the fields of a protobuf message, and decodes only those that are asked for. */
class FieldReader {
  /** The number of the field that it is at. */
  field = 0;
  private tagAt = 0;
  private valueAt = 0;

  constructor(
    private readonly bytes: Buffer,
    private end = 0,
    private readonly limit = bytes.length,
  ) {}

  /** Moves to the next field, if there is one. */
  next(): boolean {
    if (this.end === this.limit) return false;
    this.tagAt = this.end;
    const tag = this.varint();
    const type = tag & 7;
    const length = type === WIRE.delimited ? this.varint() : 0;
    this.field = tag >>> 3;
    this.valueAt = this.end;
    if (type === WIRE.delimited) this.end += length;
    else if (type === WIRE.varint) this.varint();
    else if (type === WIRE.fixed64) this.end += 8;
    else if (type === WIRE.fixed32) this.end += 4;
    else throw malformed();
    if (!(this.end <= this.limit)) throw malformed();
    return true;
  }

  /** The field with its tag, which is a message by itself. */
  whole(): Buffer {
    return this.bytes.subarray(this.tagAt, this.end);
  }

  buffer(): Buffer {
    return this.bytes.subarray(this.valueAt, this.end);
  }

  message(): FieldReader {
    return new FieldReader(this.bytes, this.valueAt, this.end);
  }

  /** As text, since it may outgrow a double. */
  unsigned(): string {
    let value = 0n;
    for (let at = this.end - 1; at >= this.valueAt; at--) {
      value = (value << 7n) | BigInt(this.bytes.readUInt8(at) & 0x7f);
    }
    return value.toString();
  }

  private varint(): number {
    for (let value = 0, weight = 1; this.end < this.limit; weight *= 0x80) {
      const byte = this.bytes.readUInt8(this.end++);
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value;
    }
    throw malformed();
  }
}

function malformed(): Error {
  return new Error("etcd sent a message that is not valid protobuf");
}
