import { createRequire } from "node:module";
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { expect, onTestFinished, test } from "vitest";
import { runWatch } from "@/test/run-watch";
import { EtcdSource } from "./etcd-source";

/** A real etcd sends these replies only in a race, so they are scripted. It is at revision 10. */
async function scriptedEtcd(scripts) {
  const proto = createRequire(import.meta.url).resolve("etcd3/proto/rpc.proto");
  const services = loadSync(proto, { keepCase: true, longs: String, enums: String });
  const server = new grpc.Server();
  const starts = [];
  server.addService(services["etcdserverpb.KV"], {
    range: (_call, answer) => answer(null, { header: { revision: starts.length ? 99 : 10 } }),
  });
  server.addService(services["etcdserverpb.Watch"], {
    watch: (stream) =>
      stream.once("data", ({ create_request }) => {
        const script = scripts[starts.length];
        starts.push(create_request.start_revision);
        script?.(stream);
      }),
  });
  const bind = promisify(server.bindAsync.bind(server));
  const port = await bind("127.0.0.1:0", grpc.ServerCredentials.createInsecure());
  onTestFinished(() => server.forceShutdown());
  const watch = runWatch(new EtcdSource({ endpoints: [`http://127.0.0.1:${port}`], prefix: "/" }));
  return { starts, watch };
}

const created = { header: { revision: 99 }, created: true };

function put(key, revision) {
  const kv = { key: Buffer.from(key), mod_revision: revision, create_revision: revision };
  return { header: { revision: 99 }, events: [{ type: "Put", kv }] };
}

test("a progress reply that overtakes events does not move the cursor", async () => {
  const { starts, watch } = await scriptedEtcd([
    (stream) => {
      stream.write(created);
      stream.write({ header: { revision: 99 }, watch_id: -1 });
      stream.write(put("/a", 11));
      stream.write({ header: { revision: 99 }, watch_id: -1 });
      stream.end();
    },
    (stream) => [created, put("/a", 11), put("/b", 12)].forEach((reply) => stream.write(reply)),
  ]);

  await expect.poll(watch.changes).toEqual(["added /a", "added /b"]);
  expect(starts).toEqual(["10", "11"]);
  expect(watch.errors()).toEqual([]);
});

test("a watch that is cancelled as it is created fails with the reason, and is never live", async () => {
  const cancel_reason = "rpc error: code = PermissionDenied desc = etcdserver: permission denied";
  const refuse = (stream) => stream.write({ created: true, canceled: true, cancel_reason });
  const { watch } = await scriptedEtcd([refuse, refuse, refuse]);

  await expect.poll(() => watch.errors().length).toBeGreaterThanOrEqual(2);
  expect(watch.errors()[0]).toMatch(/^127.0.0.1:\d+: etcdserver: permission denied$/);
  expect(watch.statuses().map(({ to }) => to)).not.toContain("live");
});
