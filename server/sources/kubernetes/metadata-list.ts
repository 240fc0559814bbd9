import { FieldReader } from "@/server/util/protobuf";
import { metadataAs } from "./paths";

export const PROTOBUF = "application/vnd.kubernetes.protobuf";
/** Most of an object's metadata is `managedFields`, which a server is far slower to write as JSON. */
export const VERSIONS_ONLY = `${PROTOBUF};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,${metadataAs("PartialObjectMetadataList")}`;

/** Field numbers, from the generated.proto files of apimachinery's `runtime` and `meta/v1`. */
const ENVELOPE_CONTENT = 2;
const LIST = { metadata: 1, items: 2 };
const ITEM_METADATA = 1;
const LIST_METADATA = new Map([
  [2, "resourceVersion"],
  [3, "continue"],
]);
const OBJECT_METADATA = new Map([
  [1, "name"],
  [3, "namespace"],
  [5, "uid"],
  [6, "resourceVersion"],
]);
const MAGIC = "k8s\0";

/** A `PartialObjectMetadataList` in the shape of its JSON, with only what names and dates each object. */
export function decodeMetadataList(bytes: Buffer) {
  const list = { metadata: {}, items: [] as { metadata: object }[] };
  const reader = messageAt(new FieldReader(bytes, MAGIC.length), ENVELOPE_CONTENT);
  while (reader?.next()) {
    if (reader.field === LIST.metadata) list.metadata = textsOf(reader.message(), LIST_METADATA);
    else if (reader.field === LIST.items) {
      const metadata = messageAt(reader.message(), ITEM_METADATA);
      list.items.push({ metadata: textsOf(metadata, OBJECT_METADATA) });
    }
  }
  return list;
}

function messageAt(reader: FieldReader, field: number): FieldReader | undefined {
  while (reader.next()) if (reader.field === field) return reader.message();
  return undefined;
}

function textsOf(reader: FieldReader | undefined, names: ReadonlyMap<number, string>) {
  const texts: Record<string, string> = {};
  while (reader?.next()) {
    const name = names.get(reader.field);
    if (name) texts[name] = reader.buffer().toString();
  }
  return texts;
}
