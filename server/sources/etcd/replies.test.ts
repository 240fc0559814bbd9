import { createRequire } from "node:module";
import { loadSync } from "@grpc/proto-loader";
import fc from "fast-check";
import { expect, test } from "vitest";
import { replyDecoder } from "./replies";

const proto = createRequire(import.meta.url).resolve("etcd3/proto/rpc.proto");
const options = { keepCase: true, longs: String, enums: String, defaults: true };
const services = loadSync(proto, options);

function codec({ path, responseSerialize: encode, responseDeserialize: decode }) {
  return { encode, decode, read: replyDecoder(path, decode) };
}
const watch = codec(services["etcdserverpb.Watch"].Watch);
const range = codec(services["etcdserverpb.KV"].Range);
const wanted = ({ version, lease, ...kv }) => kv;

const bytes = fc.uint8Array({ maxLength: 300, size: "max" }).map((array) => Buffer.from(array));
const int64 = fc.bigInt({ min: 0n, max: 2n ** 63n - 1n }).map(String);
const someOf = (fields) => fc.record(fields, { requiredKeys: [] });
const kv = someOf({
  key: bytes,
  create_revision: int64,
  mod_revision: int64,
  version: int64,
  value: bytes,
  lease: fc.constantFrom("7", "-1"),
});
const event = fc.record(
  { type: fc.constantFrom("Put", "Delete"), kv, prev_kv: kv },
  { requiredKeys: ["kv"] },
);
const reply = someOf({
  header: someOf({ revision: int64 }),
  watch_id: fc.constantFrom("0", "-1"),
  canceled: fc.boolean(),
  compact_revision: int64,
  cancel_reason: fc.string(),
  events: fc.array(event, { maxLength: 4 }),
});

const page = someOf({ kvs: fc.array(kv, { maxLength: 4 }), more: fc.boolean(), count: int64 });

test("a watch's reply reads just as it does in the library's own decoder", () => {
  fc.assert(
    fc.property(reply.map(watch.encode), (message) => {
      const { events, ...rest } = watch.decode(message);
      const { events: lazy, ...read } = watch.read(message);
      expect(read).toEqual(rest);
      expect([...lazy]).toEqual(
        events.map(({ type, kv }) => ({ isPut: type === "Put", kv: wanted(kv) })),
      );
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("a page reads just as it does in the library's own decoder", () => {
  fc.assert(
    fc.property(page.map(range.encode), (message) => {
      const { kvs, ...rest } = range.decode(message);
      expect(range.read(message)).toEqual({ ...rest, kvs: kvs.map(wanted) });
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("a reply that is cut short anywhere in an event is an error", () => {
  const message = watch.encode({
    events: [{ kv: { key: Buffer.from("/a"), mod_revision: "300" } }],
  });
  for (let length = 1; length < message.length; length++) {
    expect(() => watch.read(message.subarray(0, length))).toThrow("not valid protobuf");
  }
});
