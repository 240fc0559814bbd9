import { useReplay } from "@/components/data/replay/use-replay";
import { useClock } from "@/components/data/stream/use-stream";
import { Legend } from "@/components/ui/charts/strip";
import { PlaceLink } from "@/components/ui/place-link";
import { isoTime } from "@/lib/model/fields";
import type { LabRun } from "@/lib/protocol/lab";
import type { TimelineLane } from "@/lib/timeline/timeline";
import { TimelineLanes } from "../timeline/lanes";
import { windowOf } from "./use-lab";
import { ScrollingPanel } from "@/components/ui/panel";
import { StepMarks } from "./steps";

interface Props {
  run?: LabRun;
  shows: (lane: TimelineLane) => boolean;
  className?: string;
}

/** What the ordinary watches and probes saw, which the lab has no hand in. */
export function LabTimeline({ shows, className, ...props }: Props) {
  // An open incident has lanes of its own, from another time than the run's.
  const run = useReplay().incident === undefined ? props.run : undefined;
  const range = windowOf(run, useClock().asOf);
  return (
    <ScrollingPanel
      title="What Watchglass saw"
      className={className}
      aside={
        <PlaceLink
          to={{ view: "timeline", from: isoTime(range.from), to: isoTime(range.to) }}
          className="button"
        >
          Open in Timeline
        </PlaceLink>
      }
    >
      <div className="flex-1">
        <TimelineLanes
          {...{ range, shows }}
          overlay={(shown) =>
            run && <StepMarks steps={run.steps} range={shown} className="top-9" />
          }
        />
      </div>
      <Legend className="border-t px-4 py-2" />
    </ScrollingPanel>
  );
}
