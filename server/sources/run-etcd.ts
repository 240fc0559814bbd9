import type { EtcdConfig } from "../config/config";
import { EtcdSource } from "../etcd/etcd-source";
import { ApisixStore } from "../upstreams/apisix-store";
import { summariseApisix } from "../upstreams/summarise-apisix";
import type { SourceContext } from "./context";

/** Watches one etcd prefix and, where it holds a gateway's config, probes its upstreams. */
export function runEtcd(config: EtcdConfig, context: SourceContext): Promise<void> {
  const { name, prefix, probe, layout, audit } = config;
  const { reporter, prober, watches, signal } = context;
  const gateway =
    layout === "apisix"
      ? {
          summarise: (key: string, value: Buffer) => summariseApisix(key, prefix, value),
          store: new ApisixStore({ name, prefix, probe, prober }),
        }
      : undefined;

  return watches.run(
    {
      id: name,
      spec: { kind: "etcd", target: prefix === "" ? "every key" : prefix },
      source: new EtcdSource({ ...config, summarise: gateway?.summarise }),
      consumer: gateway?.store,
      reporter,
      auditMs: audit,
    },
    signal,
  );
}
