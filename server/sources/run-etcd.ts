import { apisixFields } from "./fields/field-trackers";
import { watchEtcdCertificates, withSslCertificates } from "./certificates/holders";
import type { EtcdConfig } from "../config/config";
import { EtcdSource } from "./etcd/etcd-source";
import { ConfigLedger } from "./apisix/gateways/config-ledger";
import { runGateways } from "./apisix/gateways/run-gateways";
import { ApisixStore } from "./apisix/apisix-store";
import { ownerOf } from "../probing/prober";
import { summariseApisix } from "./apisix/summarise-apisix";
import { emptyPrefix } from "./apisix/empty-prefix";
import { followSource } from "./apisix/follow-source";
import { reportIfEmpty } from "./source-empty";
import type { SourceContext, SourceKind } from "./context";

export const etcdSources: SourceKind = {
  wanted: ({ etcd }) =>
    etcd.map((config) => ({
      name: `etcd ${config.name}`,
      config,
      // One that is given by its metrics alone has nothing to watch.
      run: (context) =>
        config.endpoints.length > 0 ? runEtcd(config, context) : Promise.resolve(),
    })),
  sweep({ etcd, apisixFiles }, { reporter, prober, keptValues, state }, isRunning) {
    const { gateways, findings, upstreams } = state();
    const isOrphan = ({ source }: { source?: string }) =>
      source !== undefined && !isRunning(`etcd ${source}`) && !isRunning(`file ${source}`);
    for (const { id } of [...gateways.values()].filter(isOrphan)) {
      reporter.emit({ type: "gateway.removed", gateway: id });
    }
    for (const { id, kind } of [...findings.values()].filter(isOrphan)) {
      // That one may be of any watch, and goes by itself when its watch stops.
      if (kind !== "source_empty") reporter.emit({ type: "finding.cleared", id });
    }

    const gatewayConfigs = etcd.filter(
      ({ layout, endpoints }) => layout === "apisix" && endpoints.length > 0,
    );
    keptValues.retain(gatewayConfigs);
    for (const watch of new Set([...upstreams.values()].map(({ watch }) => watch))) {
      if (
        watch === undefined ||
        [...gatewayConfigs, ...apisixFiles].some(({ name }) => name === watch)
      )
        continue;
      prober.reconcile(ownerOf(watch), []);
    }
  },
};

/** Watches one etcd prefix and, where it holds a gateway's config, its upstreams and gateways. */
async function runEtcd(config: EtcdConfig, context: SourceContext): Promise<void> {
  const { name, prefix, gateways, layout, audit } = config;
  const { reporter, prober, watches, keptValues, signal } = context;
  const gateway =
    layout === "apisix"
      ? {
          summarise: (key: string, value: Buffer) => summariseApisix(key, prefix, value),
          store: new ApisixStore({ name, prefix, prober, reporter, values: keptValues.of(config) }),
        }
      : undefined;
  if (gateway) followSource(config, prefix, gateway.store, context);
  const ledger = new ConfigLedger(prefix);
  const isCompared = gateways.some(({ metrics }) => metrics !== undefined);
  const store = gateway && isCompared ? ledger.before(gateway.store) : gateway?.store;

  watchEtcdCertificates(config, context);

  const source = new EtcdSource({ ...config, summarise: gateway?.summarise });
  const watching = watches.run(
    {
      id: name,
      spec: {
        kind: "etcd",
        target: prefix === "" ? "every key" : prefix,
        gateways: gateway && gateways.length,
      },
      source,
      consumer: store && withSslCertificates(store, config, context),
      fields: gateway && apisixFields(prefix, context.fieldPolicy),
      reporter,
      auditMs: audit,
    },
    signal,
  );
  await Promise.all([
    watching,
    runGateways(config, context, ledger),
    gateway && reportIfEmpty(name, emptyPrefix(source, prefix), context),
  ]);
}
