import { Radar } from "lucide-react";
import { useMemo } from "react";
import { clusterSubject, watchSubject } from "@/lib/core/subjects";
import { upstreamSubjects } from "@/lib/core/upstream-subjects";
import { groupBy } from "@/lib/util/group-by";
import { useClock, usePart } from "@/components/data/stream/use-stream";
import { clusterSample, etcdSample } from "@/components/ui/config-samples";
import { Empty } from "@/components/ui/empty";
import { Attention } from "./attention";
import { Headline } from "./headline";
import { RecentChanges } from "./recent-changes";
import { RecentTimeline } from "./recent-timeline";
import { Tiles } from "./tiles";

export function OverviewView() {
  const subjects = useSubjects();
  if (subjects.length === 0) {
    return (
      <Empty
        Icon={Radar}
        title="Nothing is being watched"
        config={`${etcdSample}\n${clusterSample}`}
      >
        <h1 className="sr-only">Overview</h1>
        Name an etcd, a cluster or both in the config. A running server follows its config file.
      </Empty>
    );
  }
  return (
    <div className="grid grid-cols-1 gap-3 p-3 sm:gap-4 sm:p-5 lg:grid-cols-4">
      <Headline subjects={subjects} className="lg:col-span-4" />
      <Tiles subjects={subjects} className="max-lg:order-2 lg:col-span-4" />
      <Attention subjects={subjects} className="max-lg:order-1 lg:col-span-2" />
      <RecentChanges className="max-lg:order-4 lg:col-span-2" />
      <RecentTimeline className="max-lg:order-3 lg:col-span-4" />
    </div>
  );
}

/** The nodes, which may be thousands, are read again only when one of them changes. */
export function useSubjects() {
  const upstreams = usePart("upstreams");
  const nodes = usePart("nodes");
  const gateways = usePart("gateways");
  const findings = usePart("findings");
  const watches = usePart("watches");
  const clusters = usePart("clusters");
  const { asOf } = useClock();
  const ofNodes = useMemo(
    () => upstreamSubjects({ upstreams, nodes, gateways, findings }),
    [upstreams, nodes, gateways, findings],
  );
  return useMemo(() => {
    const watchesOf = groupBy(watches.values(), (watch) => watch.cluster);
    return [...clusters.values()]
      .map((cluster) => clusterSubject(cluster, watchesOf.get(cluster.name) ?? [], asOf))
      .concat(
        [...watches.values()].map((watch) => watchSubject(watch, asOf)),
        ofNodes,
      );
  }, [clusters, watches, asOf, ofNodes]);
}
