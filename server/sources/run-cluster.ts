import { kubeFields } from "./fields/field-trackers";
import { ofCluster } from "./certificates/holders";
import { MEMBERS_WATCH, type ClusterConfig, type WatchConfig } from "../config/config";
import type { SourceContext, SourceKind } from "./context";
import { Members } from "./karmada/members";
import { MEMBERS } from "./karmada/read-member";
import { builtInsOf } from "./kubernetes/built-in";
import { runBuiltIns } from "./kubernetes/built-in/built-in";
import { kubeApiWith } from "./kubernetes/create-kube-api";
import { CredentialStore } from "./kubernetes/credentials/credential-store";
import { forReplica } from "./kubernetes/credentials/replica";
import { followVersion } from "./kubernetes/probe/follow-version";
import { probeApiServers } from "./kubernetes/probe/probe-api-servers";
import { describeSelection, KubeSource, type KubeObject } from "./kubernetes/kube-source";
import { missingNamespace } from "./kubernetes/missing-namespace";
import { ObjectReporter } from "./kubernetes/objects/object-reporter";
import { isFiltered, NodeCounter, nodeWatchOf } from "./kubernetes/probe/node-counter";
import { probeCluster } from "./kubernetes/probe/probe-cluster";
import { reportIfEmpty } from "./source-empty";
import type { Consumer } from "./watch/source";

export const clusterSources: SourceKind = {
  wanted: ({ clusters }) =>
    clusters.map((config, place) => ({
      name: `cluster ${config.name}`,
      config,
      run: (context) => runCluster(config, context, place),
    })),
  sweep({ clusters }, { reporter, state }) {
    for (const { name: cluster, karmada } of state().clusters.values()) {
      const isWanted = clusters.some(
        (other) => other.name === cluster || (other.karmada && other.name === karmada?.hub),
      );
      if (!isWanted) reporter.emit({ type: "cluster.removed", cluster });
    }
  },
};

/** Probes one cluster and runs its watches, all on the same credentials. */
async function runCluster(config: ClusterConfig, context: SourceContext, place = 0): Promise<void> {
  const { name, probe, audit, grace: graceMs, eventMessages, labelsFrom } = config;
  const { reporter, observer, watches, apis, signal } = context;
  const credentials = new CredentialStore(config);
  const hooks = { onCertificates: ofCluster(name, context) };
  const api = kubeApiWith(credentials, hooks);
  const apiAt = (server: string) => kubeApiWith(forReplica(credentials, server), hooks);
  const idOf = (id: string) => `${name}/${id}`;

  async function run(watch: WatchConfig, consumer?: Consumer<KubeObject, unknown>): Promise<void> {
    const spec = { kind: "kubernetes", cluster: name, target: describeSelection(watch) } as const;
    const source = new KubeSource(api, { ...watch, eventMessages });
    const options = { id: idOf(watch.id), spec, source, consumer, reporter, auditMs: audit };
    await Promise.all([
      watches.run({ ...options, fields: kubeFields(context.fieldPolicy) }, signal),
      watch.namespace && reportIfEmpty(options.id, missingNamespace(api, source), context),
    ]);
  }

  function countNodes(watch: WatchConfig): NodeCounter {
    const by = { watch: idOf(watch.id), filtered: isFiltered(watch) };
    return new NodeCounter((counts) => {
      reporter.emit({ type: "cluster.nodes", cluster: name, nodes: { ...by, ...counts } });
    });
  }

  function judge(watch: WatchConfig): Consumer<KubeObject, unknown> {
    const options = { origin: { cluster: name, watch: idOf(watch.id) }, graceMs, page: watch.page };
    const tally = watch === nodeWatch ? countNodes(watch) : undefined;
    const reporting = new ObjectReporter({ ...options, tally, labelsFrom }, context);
    return context.podAddresses.follow(name, idOf(watch.id), reporting, signal);
  }

  async function runMembers(): Promise<void> {
    const members = new Members(
      { name, api, probe, labelsFrom, watch: idOf(MEMBERS_WATCH) },
      context,
    );
    members.markRecalledStale();
    await run({ id: MEMBERS_WATCH, ...MEMBERS }, members);
    await members.stopped();
  }

  const nodeWatch = nodeWatchOf(config.watch);
  const { nodes: counted, karmada } = context.state().clusters.get(name) ?? {};
  // What an earlier config left under this name may not be ours to keep up.
  if (karmada) reporter.emit({ type: "cluster.removed", cluster: name });
  else if (counted && counted.watch !== (nodeWatch && idOf(nodeWatch.id))) {
    reporter.emit({ type: "cluster.nodes", cluster: name });
  }

  const apiServers = config.apiServers.length;
  apis.set(name, api);
  await Promise.all([
    probeCluster({ name, probe, place, apiServers, api, reporter, observer, signal }),
    probeApiServers(config, apiAt, context),
    followVersion(config, api, context),
    runBuiltIns(builtInsOf(config), { ...context, config, api }),
    ...config.watch.map((watch) => run(watch, judge(watch))),
    ...(config.karmada ? [runMembers()] : []),
  ]);
  if (apis.get(name) === api) apis.delete(name);
  api.close();
}
