import type { ClusterConfig, WatchConfig } from "../config/config";
import { createKubeApi } from "../kubernetes/create-kube-api";
import { KubeSource } from "../kubernetes/kube-source";
import { probeCluster } from "../kubernetes/probe/probe-cluster";
import type { SourceContext } from "./context";

/** Probes one cluster and runs its watches, all on the same credentials. */
export async function runCluster(config: ClusterConfig, context: SourceContext): Promise<void> {
  const { name, probe, audit } = config;
  const { reporter, observer, watches, apis, signal } = context;
  const api = createKubeApi(config);
  apis.set(name, api);

  await Promise.all([
    probeCluster({ name, probe, api, reporter, observer, signal }),
    ...config.watch.map((watch) =>
      watches.run(
        {
          id: `${name}/${watch.id}`,
          spec: { kind: "kubernetes", cluster: name, target: describe(watch) },
          source: new KubeSource(api, watch),
          reporter,
          auditMs: audit,
        },
        signal,
      ),
    ),
  ]);
  if (apis.get(name) === api) apis.delete(name);
  api.close();
}

function describe({
  resource,
  name,
  namespace,
  labelSelector,
  fieldSelector,
}: WatchConfig): string {
  const selectors = [labelSelector, fieldSelector].filter(Boolean).join(",");
  return [
    name ? `${resource}/${name}` : resource,
    namespace && `in ${namespace}`,
    selectors && `with ${selectors}`,
  ]
    .filter(Boolean)
    .join(" ");
}
