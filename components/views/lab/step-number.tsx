import { cx } from "@/components/ui/cx";

/** How a step is marked, alike in the list, on the charts and on the timeline. */
export function StepNumber({ index, className }: { index: number; className: string }) {
  return (
    <span className={cx("grid shrink-0 place-items-center rounded-full font-medium", className)}>
      {index + 1}
    </span>
  );
}
