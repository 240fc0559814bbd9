import { staticUpstreams } from "../probing/plan-upstream";
import { apisixFileSources } from "./apisix/standalone/run-file";
import type { SourceKind } from "./context";
import { clusterSources } from "./run-cluster";
import { etcdSources } from "./run-etcd";
import { etcdHealthSources } from "./run-etcd-health";

const staticSource: SourceKind = {
  wanted: ({ upstreams }) => [
    {
      name: "static upstreams",
      config: upstreams,
      run: ({ prober }) => {
        prober.reconcile("static", staticUpstreams(upstreams));
        return Promise.resolve();
      },
    },
  ],
  sweep: () => undefined,
};

/** Every kind of source. */
export const sourceKinds: SourceKind[] = [
  staticSource,
  etcdSources,
  etcdHealthSources,
  apisixFileSources,
  clusterSources,
];
