import { ArrowRight, Check } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { views } from "@/components/data/address/paths";
import { cx } from "@/components/ui/cx";
import { ScrollingPanel } from "@/components/ui/panel";
import { PlaceLink } from "@/components/ui/place-link";
import type { Place } from "@/lib/model/place";
import type { LabRun, LabScenario, Narration } from "@/lib/protocol/lab";
import type { Interval } from "@/lib/util/interval";
import { leftOf } from "../timeline/geometry";
import { placeOf } from "./use-lab";

/** The narration. The present step is open, or another that was picked since it began. */
export function Steps({ scenario: { steps, run } }: { scenario: LabScenario }) {
  const begun = run?.steps ?? [];
  const present = Math.max(0, begun.length - 1);
  const [picked, setPicked] = useState<{ index: number; during: number }>();
  const open = picked?.during === present ? picked.index : present;

  const openItem = useRef<HTMLLIElement>(null);
  useEffect(() => {
    // Only the list moves: on a phone the page may have been scrolled to the figures.
    const item = openItem.current;
    const list = item?.offsetParent;
    if (!item || !list) return;
    list.scrollTop = Math.min(
      item.offsetTop,
      item.offsetTop + item.offsetHeight - list.clientHeight,
    );
  }, [open]);

  return (
    <ScrollingPanel
      title="Steps"
      aside={
        <span aria-live="polite" className="pr-2 text-muted">
          {begun.length > 0 && `${begun.length} of ${steps.length}`}
          <span className="sr-only"> {steps[begun.length - 1]?.title}</span>
        </span>
      }
    >
      <ol className="py-1.5">
        {steps.map((step, index) => {
          const isOpen = index === open;
          return (
            <li
              key={index}
              ref={isOpen ? openItem : undefined}
              aria-current={run?.status === "running" && index === begun.length - 1 && "step"}
              className={cx(
                isOpen && "my-1.5 border-y bg-canvas py-2 first:-mt-1.5 first:border-t-0",
              )}
            >
              <button
                data-row
                aria-expanded={isOpen}
                onClick={() => setPicked({ index, during: present })}
                className={cx(
                  "flex w-full items-center gap-2.5 px-4 py-1.5 text-left",
                  isOpen ? "text-xl leading-6 font-semibold tracking-tight" : "row text-muted",
                )}
              >
                <StepNumber
                  index={index}
                  className={cx(
                    "size-5 text-xs",
                    begun[index] ? "bg-ink text-surface" : "border border-faint",
                  )}
                />
                <span className="flex-1">{step.title}</span>
                {begun[index]?.seenAt && (
                  <Check role="img" aria-label="Seen" className="size-3.5 shrink-0 text-muted" />
                )}
              </button>
              {isOpen && <Telling step={step} place={run && placeOf(run, index)} />}
            </li>
          );
        })}
      </ol>
    </ScrollingPanel>
  );
}

function Telling({ step, place }: { step: Narration; place: Place | undefined }) {
  const term = "mt-3 text-xs font-medium text-muted";
  return (
    <dl className="px-4 pb-2 text-base leading-5.5 wrap-anywhere">
      <dt className="sr-only">What is being done</dt>
      <dd className="mt-1">{step.doing}</dd>
      <dt className={term}>What to look at</dt>
      <dd>
        {step.lookAt}
        {place && (
          <PlaceLink to={place} className="button mt-2 flex! w-fit">
            See it in {views[place.view].title}
            <ArrowRight aria-hidden className="size-3.5" />
          </PlaceLink>
        )}
      </dd>
      <dt className={term}>Why it matters</dt>
      <dd>{step.why}</dd>
    </dl>
  );
}

interface StepMarksProps {
  steps: LabRun["steps"];
  range: Interval;
  /** Where the lines start. */
  className: string;
}

/** A number's width, and a hair more. */
const PITCH_REM = 1.0625;

/** A numbered line down a plot, where each step began. Numbers make way for each other, and lines do not. */
export function StepMarks({ steps, range, className }: StepMarksProps) {
  const lefts = steps.map(({ at }) => leftOf(Date.parse(at), range));
  return lefts.map((left, index) => (
    <span
      key={index}
      aria-hidden
      className={cx("pointer-events-none absolute inset-x-0 bottom-0 z-2", className)}
    >
      <span
        className="absolute top-4 bottom-0 border-l border-dashed border-muted/60"
        style={{ left }}
      />
      <span className="absolute -translate-x-1/2" style={{ left: clearOfOthers(lefts, index) }}>
        <StepNumber index={index} className="size-4 bg-ink text-2xs text-surface" />
      </span>
    </span>
  ));
}

/** Right of every earlier number, with room for the later ones. In CSS, which knows the width. */
function clearOfOthers(lefts: string[], index: number): string {
  const pushes = lefts
    .slice(0, index + 1)
    .map((left, earlier) => `${left} + ${(index - earlier) * PITCH_REM}rem`);
  return `min(max(${pushes.join(", ")}), 100% - ${(lefts.length - 1 - index) * PITCH_REM}rem)`;
}

/** How a step is marked, alike in the list, on the charts and on the timeline. */
function StepNumber({ index, className }: { index: number; className: string }) {
  return (
    <span className={cx("grid shrink-0 place-items-center rounded-full font-medium", className)}>
      {index + 1}
    </span>
  );
}
