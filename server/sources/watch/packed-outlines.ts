import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { FieldTracker } from "./source";

/** A shorter one would not repay the time. */
const SHORTEST_PACKED = 1024;
/** No outline begins with it. */
const MARK = 0;

/**
 * Keeps a watch's outlines compressed, since they would be most of what it holds. Objects of one
 * kind have much the same shape, so the first serves as the dictionary for all.
 */
export function packingOutlines<Value>(tracker: FieldTracker<Value>): FieldTracker<Value> {
  let dictionary: Buffer | undefined;

  function pack(outline: string | undefined): string | undefined {
    if (outline === undefined || outline.length < SHORTEST_PACKED) return outline;
    dictionary ??= Buffer.from(outline);
    const packed = deflateRawSync(outline, { dictionary, level: 4, memLevel: 5, chunkSize: 2048 });
    // As text it takes a byte for each byte, where a Buffer would hold on to its whole pool.
    return Buffer.concat([Buffer.of(MARK), packed]).toString("latin1");
  }

  function unpack(outline: string): string {
    if (outline.charCodeAt(0) !== MARK) return outline;
    return inflateRawSync(Buffer.from(outline, "latin1").subarray(1), { dictionary }).toString();
  }

  return {
    outline: (item) => pack(tracker.outline(item)),
    compare: (before, after, value) => tracker.compare(unpack(before), unpack(after), value),
  };
}
