import type { LabRun } from "@/lib/lab/lab";
import type { Interval } from "@/lib/recent/spans";
import { leftOf } from "../timeline/place";
import { cx } from "../ui/cx";
import { StepNumber } from "./step-number";

interface Props {
  steps: LabRun["steps"];
  range: Interval;
  /** Where the lines start. */
  className: string;
}

/** A numbered line down a plot, where each step began. */
export function StepMarks({ steps, range, className }: Props) {
  return steps.map(({ at }, index) => (
    <span
      key={index}
      aria-hidden
      className={cx("absolute bottom-0 z-2 border-l border-dashed border-muted/60", className)}
      style={{ left: leftOf(Date.parse(at), range) }}
    >
      <StepNumber index={index} className="size-4 -translate-x-1/2 bg-ink text-2xs text-surface" />
    </span>
  ));
}
