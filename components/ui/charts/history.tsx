import type { ComponentProps } from "react";
import { Strip } from "./strip";
import { AXIS_WIDTH } from "./time-chart";

/** A named strip, set in so that its times line up with those of a chart below. */
export function History({ name, ...strip }: { name: string } & ComponentProps<typeof Strip>) {
  return (
    <div className="flex items-center">
      <span className="pr-2 text-right text-2xs text-muted" style={{ width: AXIS_WIDTH }}>
        {name}
      </span>
      <Strip {...strip} className="flex-1" />
    </div>
  );
}
