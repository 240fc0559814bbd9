import { gunzipSync, gzipSync } from "node:zlib";

/** Checkpoints and roll-ups are large and repetitive, so they are stored as gzipped JSON. */
export function pack(value: unknown): Buffer {
  return gzipSync(JSON.stringify(value), { level: 1 });
}

export function unpack(bytes: Buffer): unknown {
  return JSON.parse(gunzipSync(bytes).toString());
}
