import type { EtcdConfig } from "../config/config";
import { EtcdSource } from "./etcd/etcd-source";
import { runGateways } from "./apisix/gateways/run-gateways";
import { ApisixStore } from "./apisix/apisix-store";
import { ownerOf } from "../probing/prober";
import { summariseApisix } from "./apisix/summarise-apisix";
import type { SourceContext } from "./context";

/** Watches one etcd prefix and, where it holds a gateway's config, its upstreams and gateways. */
export async function runEtcd(config: EtcdConfig, context: SourceContext): Promise<void> {
  const { name, prefix, probe, defaultCheck, gateways, layout, audit } = config;
  const { reporter, prober, watches, keptValues, signal } = context;
  const gateway =
    layout === "apisix"
      ? {
          summarise: (key: string, value: Buffer) => summariseApisix(key, prefix, value),
          store: new ApisixStore({ name, prefix, prober, reporter, values: keptValues.of(config) }),
        }
      : undefined;
  prober.configureOwner(ownerOf(name), { probe, defaultCheck, hasGateways: gateways.length > 0 });

  const watching = watches.run(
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
  await Promise.all([watching, runGateways(config, context)]);
}
