import { isUtf8 } from "node:buffer";
import type { IKeyValue, IRangeResponse, IWatchResponse } from "etcd3";
import { isBefore } from "@/lib/util/revision";
import { FieldReader } from "@/server/util/protobuf";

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
