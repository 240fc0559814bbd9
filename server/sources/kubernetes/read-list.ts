import { z } from "zod";
import { parseJson, readUpTo } from "@/server/util/parse";
import { deadline, scoped } from "@/server/util/signals";
import { giveWay } from "@/server/util/steps";
import type { KubeApi } from "./api";
import { decodeMetadataList, PROTOBUF } from "./metadata-list";
import { assertOk, bodyOf, type JsonOptions } from "./responses";

/** etcd stores at most 1.5 MiB an object by default, so a real one is far below this. */
const MAX_PART_BYTES = 64 * 2 ** 20;
/** Of a page of metadata, which is read whole. Annotations may take 256 KiB an object. */
const MAX_PROTOBUF_BYTES = 256 * 2 ** 20;
const GIVE_WAY_EVERY_MS = 8;

/** What is left of a list once each of its items has been taken out, and a 0 put in its place. */
const listFrame = z.object({
  metadata: z.object({ resourceVersion: z.string().min(1), continue: z.string().nullish() }),
  items: z.array(z.literal(0)).nullable(),
});

/**
 * Requests a list, and hands over each object as soon as it has arrived. So memory does not depend
 * on the size of a page of JSON, even where a server ignores `limit`. Gives the list's own metadata.
 */
export function readList<Entry>(
  api: KubeApi,
  path: string,
  { signal, patienceMs, accept }: JsonOptions,
  items: { schema: z.ZodType<Entry>; take: (object: Entry) => void },
) {
  const [route = path] = path.split("?", 1);
  const parse = <Part>(bytes: Buffer, schema: z.ZodType<Part>) =>
    check(parseJson(bytes.toString()), schema);
  function check<Part>(value: unknown, schema: z.ZodType<Part>): Part {
    const part = schema.safeParse(value);
    if (part.success) return part.data;
    throw new Error(`the answer to ${route} is not what a Kubernetes API server sends`);
  }

  return scoped(signal, async (scope) => {
    const timer = deadline(scope, patienceMs, `no answer within ${patienceMs / 1000} s`);
    const response = await api.get(path, { signal: scope.signal, accept, gzip: true });
    await assertOk(response);
    if (response.headers["content-type"]?.startsWith(PROTOBUF)) {
      const { bytes, whole } = await readUpTo(bodyOf(response), MAX_PROTOBUF_BYTES, () =>
        timer.refresh(),
      );
      if (!whole)
        throw new Error(`a page of ${route} is larger than ${MAX_PROTOBUF_BYTES / 2 ** 20} MiB`);
      const list = decodeMetadataList(bytes);
      for (const object of list.items) items.take(check(object, items.schema));
      return check(list.metadata, listFrame.shape.metadata);
    }

    const splitter = new ListSplitter();
    let gaveWayAt = performance.now();
    for await (const chunk of bodyOf(response) as AsyncIterable<Buffer>) {
      timer.refresh();
      for (const bytes of splitter.split(chunk)) items.take(parse(bytes, items.schema));
      if (splitter.heldBytes > MAX_PART_BYTES) {
        throw new Error(`an object in ${route} is larger than ${MAX_PART_BYTES / 2 ** 20} MiB`);
      }
      if (performance.now() - gaveWayAt < GIVE_WAY_EVERY_MS) continue;
      await giveWay(scope.signal);
      gaveWayAt = performance.now();
    }
    return parse(splitter.frame(), listFrame).metadata;
  });
}

const BYTE = {
  quote: 0x22,
  backslash: 0x5c,
  openList: 0x5b,
  closeList: 0x5d,
  open: 0x7b,
  close: 0x7d,
};
/** Inside the list's own object and its array. */
const ITEM_DEPTH = 2;
const PLACEHOLDER = Buffer.from("0");

/** Finds where a list's items begin and end. Whether they are valid JSON is for the parser to say. */
class ListSplitter {
  heldBytes = 0;
  private readonly framePieces: Buffer[] = [];
  private itemPieces: Buffer[] | undefined;
  private state = { depth: 0, inArray: false, inText: false, escaped: false };

  /** The items that end in this chunk. */
  split(chunk: Buffer): Buffer[] {
    const items: Buffer[] = [];
    let { depth, inArray, inText, escaped } = this.state;
    let from = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (escaped) escaped = false;
      else if (byte === BYTE.quote) inText = !inText;
      else if (inText) escaped = byte === BYTE.backslash;
      else if (byte === BYTE.open || byte === BYTE.openList) {
        if (depth === ITEM_DEPTH - 1) inArray = byte === BYTE.openList;
        if (depth++ !== ITEM_DEPTH || !inArray) continue;
        this.hold(chunk.subarray(from, at));
        this.hold(PLACEHOLDER);
        this.itemPieces = [];
        from = at;
      } else if (byte === BYTE.close || byte === BYTE.closeList) {
        if (--depth !== ITEM_DEPTH || !this.itemPieces) continue;
        this.hold(chunk.subarray(from, (from = at + 1)));
        const item = Buffer.concat(this.itemPieces);
        items.push(item);
        this.heldBytes -= item.length;
        this.itemPieces = undefined;
      }
    }
    this.hold(chunk.subarray(from));
    this.state = { depth, inArray, inText, escaped };
    return items;
  }

  /** All that was not an item. */
  frame(): Buffer {
    return Buffer.concat(this.framePieces);
  }

  private hold(piece: Buffer): void {
    this.heldBytes += piece.length;
    // A copy, since a comma would otherwise keep its whole chunk.
    if (this.itemPieces) this.itemPieces.push(piece);
    else this.framePieces.push(Buffer.from(piece));
  }
}
