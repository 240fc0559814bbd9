import { ArrowLeft } from "lucide-react";
import { Failure } from "@/components/ui/notice";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import { PlayButton } from "./buttons";
import { readRun, useIsCurrent, useLab, useOrder } from "./use-lab";

/** Keeps the present step in sight while the room looks at another view. */
export function RunBar() {
  const scenario = useLab()?.scenarios.find(({ status }) => status === "running");
  const isCurrent = useIsCurrent();
  const { mutate, error } = useOrder();
  if (!scenario?.run) return null;
  const { id, title, steps, run } = scenario;
  const step = steps[run.steps.length - 1];
  return (
    <section
      aria-label="Lab run"
      data-stale={!isCurrent || undefined}
      className="flex flex-wrap items-center gap-x-3 gap-y-1 border-b px-3 py-1.5 sm:px-5"
    >
      <Status reading={readRun(run)} className="max-md:mr-auto" />
      <p className="min-w-0 flex-1 max-md:order-last max-md:basis-full">
        <strong className="font-medium">
          {step ? `${run.steps.length} of ${steps.length}: ${step.title}` : title}
        </strong>
        <span className="ml-3 text-muted max-md:hidden">{step?.lookAt}</span>
      </p>
      <PlayButton scenario={scenario} send={mutate} />
      <PlaceLink to={{ view: "lab", scenario: id, at: "", incident: "" }} className="button">
        <ArrowLeft aria-hidden className="size-3.5" />
        Back to the lab
      </PlaceLink>
      {error && <Failure lead="That was not done." error={error} />}
    </section>
  );
}
