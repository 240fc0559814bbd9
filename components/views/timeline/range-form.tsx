import { CalendarClock } from "lucide-react";
import { Popover } from "radix-ui";
import { useState, type SyntheticEvent } from "react";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { useExtent } from "@/components/data/replay/use-kept";
import { useLiveLink } from "@/components/data/stream/use-live";
import { useDraft } from "@/components/data/use-draft";
import { Popup } from "@/components/ui/controls";
import { typedRange } from "@/lib/timeline/zoom";
import { formatTime } from "@/lib/util/format";
import type { Interval } from "@/lib/util/interval";
import { TimeField } from "./time-field";
import type { ViewRange } from "./use-view-range";

type View = Pick<ViewRange, "range" | "show" | "following">;

/** The range on screen in words, and a form to type another. */
export function RangeForm({ view }: { view: View }) {
  const [zone] = useTimeZone();
  const [isOpen, setOpen] = useState(false);
  const { from, to } = view.range;

  function show(range: Interval) {
    view.show(range);
    setOpen(false);
  }

  return (
    <Popover.Root open={isOpen} onOpenChange={setOpen}>
      <Popover.Trigger title="Type a range" className="button">
        <CalendarClock aria-hidden className="size-3.5 text-muted" />
        {formatTime(from, zone, to)} to {view.following ? "now" : formatTime(to, zone, from)}
      </Popover.Trigger>
      <Popup label="Range" align="start">
        <Fields view={view} onDone={show} />
      </Popup>
    </Popover.Root>
  );
}

function Fields({ view, onDone }: { view: View; onDone: (range: Interval) => void }) {
  const [start] = useState(view.range);
  const [typed = start, setTyped] = useDraft<Interval>(
    `range ${view.following ?? `${start.from} ${start.to}`}`,
  );
  const link = useLiveLink();
  const now = link.status === "connecting" ? 0 : Math.floor(link.now);
  const { range, remark } = typedRange(typed, Math.max(now, useExtent()?.to ?? 0));

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (!range) return;
    setTyped(undefined);
    onDone(range);
  }

  return (
    <form onSubmit={submit} className="space-y-3">
      <TimeField
        label="From"
        required
        value={typed.from}
        onChange={(from = NaN) => setTyped({ ...typed, from })}
      />
      <TimeField
        label="To"
        required
        value={typed.to}
        onChange={(to = NaN) => setTyped({ ...typed, to })}
      />
      <div className="flex items-center justify-between gap-2">
        <p role="status" className="text-muted">
          {remark}
        </p>
        <button className="button-primary" disabled={!range}>
          Show
        </button>
      </div>
    </form>
  );
}
