import { Radar } from "lucide-react";
import { useMemo } from "react";
import { useShownState } from "@/components/data/stream/use-stream";
import { clusterSample, etcdSample } from "@/components/ui/config-samples";
import { Empty } from "@/components/ui/empty";
import { tableNames } from "@/lib/core/state";
import { Attention } from "./attention";
import { Headline } from "./headline";
import { RecentChanges } from "./recent-changes";
import { RecentTimeline } from "./recent-timeline";
import { Tiles } from "./tiles";

export function OverviewView() {
  const state = useShownState();
  if (tableNames.every((table) => state[table].size === 0)) {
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
      <Headline className="lg:col-span-4" />
      <Tiles className="max-lg:order-2 lg:col-span-4" />
      <Attention className="max-lg:order-1 lg:col-span-2" />
      <RecentChanges className="max-lg:order-4 lg:col-span-2" />
      <RecentTimeline className="max-lg:order-3 lg:col-span-4" />
    </div>
  );
}
