import type { LabScenario, ScenarioId } from "@/lib/lab/lab";
import type { LaneKind } from "@/lib/timeline/timeline";
import { LabTimeline } from "./lab-timeline";
import { RunControls } from "./run-controls";
import { Sides } from "./sides";
import { Steps } from "./steps";
import { useIsCurrent } from "./use-lab";

/** Only the lanes in which a scenario shows, so that they fit on a projector. */
const lanesOf: Record<ScenarioId, LaneKind[]> = {
  "forgotten-node": ["watches", "nodes", "other"],
  "silent-watch": ["changes", "watches", "other"],
  "false-offline": ["watches", "clusters", "other"],
};

export function Scenario({ scenario }: { scenario: LabScenario }) {
  const { id, run } = scenario;
  const isCurrent = useIsCurrent();
  return (
    <>
      <div data-stale={!isCurrent || undefined} className="contents">
        <RunControls scenario={scenario} />
      </div>
      <div className="grid flex-1 gap-3 md:grid-cols-2 xl:min-h-0 xl:grid-cols-[6fr_8fr_6fr] xl:grid-rows-1">
        <div data-stale={!isCurrent || undefined} className="contents">
          <Steps key={run?.id} scenario={scenario} />
          <Sides scenario={scenario} />
        </div>
        <LabTimeline run={run} kinds={lanesOf[id]} className="md:max-xl:col-span-2" />
      </div>
    </>
  );
}
