import { Mark } from "@/components/ui/status";
import { Time } from "@/components/ui/time";
import { describeGap } from "@/lib/kinds/run/kind";
import type { Gap } from "@/lib/kinds/run/run";

export function GapNotice({ gap }: { gap: Gap }) {
  const told = describeGap(gap);
  return (
    <div role="alert" className="flex border-t border-fill/40">
      <span className="hatched w-3 shrink-0 sm:w-5" />
      <p className="flex gap-2 px-2 py-1.5 wrap-anywhere">
        <Mark of="stale" className="mt-0.75 size-3.5" />
        <span>
          <strong className="font-medium">This moment is in a gap.</strong> Watchglass has no record
          from <Time at={gap.from} /> to <Time at={gap.to} />: {told.detail}. All that is shown is
          stale.
        </span>
      </p>
    </div>
  );
}
