import { ArrowRight, BookmarkPlus, Square } from "lucide-react";
import { setParams, useParam } from "@/components/data/address/address";
import { Segmented } from "@/components/ui/controls";
import { Failure } from "@/components/ui/notice";
import { PlaceLink } from "@/components/ui/place-link";
import { Badge } from "@/components/ui/status";
import type { LabScenario, Pace } from "@/lib/protocol/lab";
import type { TimelineLane } from "@/lib/timeline/timeline";
import { OrderButton, PlayButton } from "./buttons";
import { LabTimeline } from "./lab-timeline";
import { Sides, TallyCharts } from "./sides";
import { Steps } from "./steps";
import { readRun, useIsCurrent, useOrder } from "./use-lab";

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

const paceOptions: { value: Pace; label: string }[] = [
  { value: "narrated", label: "Narrated" },
  { value: "manual", label: "Step by step" },
  { value: "quick", label: "Quick" },
];

/** A scenario's name, how its run stands, and all that can be done with it. */
function RunControls({ scenario }: { scenario: LabScenario }) {
  const { id, title, summary, status, run } = scenario;
  const chosen = useParam("pace");
  const pace = paceOptions.find(({ value }) => value === chosen)?.value ?? run?.pace ?? "narrated";
  const { mutate: send, error, isPending } = useOrder();
  const isRunning = status === "running";
  return (
    <>
      <div className="flex items-start justify-between gap-x-8 gap-y-2 max-lg:flex-col">
        <div className="min-w-0">
          <div className="flex flex-wrap items-center gap-x-3">
            <h1 className="text-xl font-semibold tracking-tight">{title}</h1>
            <div role="status" aria-label="Run" className="flex">
              {run && <Badge reading={readRun(run)} />}
            </div>
          </div>
          <p className="text-muted">{summary}</p>
        </div>
        <div className="flex shrink-0 flex-wrap gap-2">
          <fieldset disabled={isRunning} className="flex disabled:opacity-60 max-sm:w-full">
            <Segmented
              label="Pace"
              value={isRunning && run ? run.pace : pace}
              onChange={(pace) => setParams({ pace })}
              options={paceOptions}
            />
          </fieldset>
          <PlayButton {...{ scenario, pace, send }} />
          {run?.incident === undefined ? (
            <OrderButton
              isPossible={run !== undefined && run.phase !== "tidying" && !isPending}
              onClick={() => send({ route: `scenarios/${id}/${isRunning ? "stop" : "save"}` })}
              className="w-34"
            >
              {run && !isRunning ? (
                <>
                  <BookmarkPlus aria-hidden className="size-3.5" />
                  Save as incident
                </>
              ) : (
                <>
                  <Square aria-hidden className="size-3" />
                  Stop
                </>
              )}
            </OrderButton>
          ) : (
            <PlaceLink
              to={{ view: "incidents", incident: run.incident, at: "" }}
              className="button w-34 justify-center whitespace-nowrap"
            >
              Open incident
              <ArrowRight aria-hidden className="size-3.5" />
            </PlaceLink>
          )}
        </div>
      </div>
      {error && <Failure lead="That was not done." error={error} />}
      {run?.error !== undefined && <Failure lead="The run failed." error={new Error(run.error)} />}
    </>
  );
}
