import { readFileSync } from "node:fs";
import { noop } from "cockatiel";
import { Etcd3 } from "etcd3";
import type { EtcdTls } from "./etcd-member";

/** The lab's own way into an etcd. Revisions are decimal strings. */
export interface EtcdWriter {
  client: Etcd3;
  put: (key: string, value: string | Buffer) => Promise<string>;
  delete: (key: string) => Promise<string>;
  revision: () => Promise<string>;
  /** Compacts at `revision`, by default the current one, and waits until the history is gone. */
  compact: (revision?: string) => Promise<string>;
}

export function etcdWriter(url: string, tls?: EtcdTls): EtcdWriter {
  const client = new Etcd3({
    hosts: url,
    credentials: tls && {
      rootCertificate: readFileSync(tls.caFile),
      certChain: readFileSync(tls.certFile),
      privateKey: readFileSync(tls.keyFile),
    },
    grpcOptions: {
      // Never share a connection with the watcher under test, and be back as soon as etcd is.
      "grpc.use_local_subchannel_pool": 1,
      "grpc.enable_http_proxy": 0,
      "grpc.initial_reconnect_backoff_ms": 50,
      "grpc.max_reconnect_backoff_ms": 50,
      // Node refuses an IP address as the server name.
      ...(tls && { "grpc.ssl_target_name_override": "localhost" }),
    },
    // The defaults repeat a failed write, and shun a host for 5 s after three failures.
    faultHandling: { global: noop, host: () => noop },
  });
  const revision = async () => (await client.kv.range({ key: Buffer.from("/") })).header.revision;

  return {
    client,
    revision,
    put: async (key, value) => (await client.put(key).value(value)).header.revision,
    delete: async (key) => (await client.delete().key(key)).header.revision,
    async compact(at) {
      const target = at ?? (await revision());
      await client.kv.compact({ revision: target, physical: true });
      return target;
    },
  };
}
