import type { LabScenario } from "@/lib/protocol/lab";
import type { TimelineLane } from "@/lib/timeline/timeline";
import { LabTimeline } from "./lab-timeline";
import { RunControls } from "./run-controls";
import { Sides } from "./sides";
import { Steps } from "./steps";
import { TallyCharts } from "./tally-charts";
import { useIsCurrent } from "./use-lab";

export function Scenario({ scenario }: { scenario: LabScenario }) {
  const { lanes, run } = scenario;
  const shows = (lane: TimelineLane) =>
    lanes.some(({ kind, prefix }) => lane.kind === kind && lane.name.startsWith(prefix));
  const stale = !useIsCurrent() || undefined;
  return (
    <>
      <div data-stale={stale} className="contents">
        <RunControls scenario={scenario} />
      </div>
      <div className="grid flex-1 gap-3 md:grid-cols-2 xl:min-h-0 xl:grid-cols-[6fr_7fr_9fr] xl:grid-rows-1">
        <div data-stale={stale} className="contents">
          <Steps key={run?.id} scenario={scenario} />
          <Sides scenario={scenario} />
        </div>
        <div className="flex min-w-0 flex-col gap-3 md:max-xl:col-span-2">
          <div data-stale={stale} className="contents">
            {run && run.tallies.length > 0 && <TallyCharts run={run} />}
          </div>
          <LabTimeline run={run} shows={shows} className="shrink-0 grow xl:min-h-76" />
        </div>
      </div>
    </>
  );
}
