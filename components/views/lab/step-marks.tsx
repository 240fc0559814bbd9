import { cx } from "@/components/ui/cx";
import type { LabRun } from "@/lib/protocol/lab";
import type { Interval } from "@/lib/util/interval";
import { leftOf } from "../timeline/place";
import { StepNumber } from "./step-number";

interface Props {
  steps: LabRun["steps"];
  range: Interval;
  /** Where the lines start. */
  className: string;
}

/** A number's width, and a hair more. */
const PITCH_REM = 1.0625;

/** A numbered line down a plot, where each step began. Numbers make way for each other, and lines do not. */
export function StepMarks({ steps, range, className }: Props) {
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
