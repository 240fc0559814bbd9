import { CalendarClock } from "lucide-react";
import { Popover } from "radix-ui";
import { useState, type SyntheticEvent } from "react";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { Popup } from "@/components/ui/controls";
import { around } from "@/lib/timeline/zoom";
import { formatTime } from "@/lib/util/format";
import type { Interval } from "@/lib/util/interval";
import { TimeField } from "./time-field";
import type { ViewRange } from "./use-view-range";

/** The range on screen in words, and a form to type another. */
export function RangeForm({ view }: { view: Pick<ViewRange, "range" | "show" | "following"> }) {
  const [zone] = useTimeZone();
  const [isOpen, setOpen] = useState(false);
  const { from, to } = view.range;

  function show(range: Interval) {
    view.show(around(range, 0));
    setOpen(false);
  }

  return (
    <Popover.Root open={isOpen} onOpenChange={setOpen}>
      <Popover.Trigger title="Type a range" className="button">
        <CalendarClock aria-hidden className="size-3.5 text-muted" />
        {formatTime(from, zone, to)} to {view.following ? "now" : formatTime(to, zone)}
      </Popover.Trigger>
      <Popup label="Range" align="start">
        <Fields start={view.range} onDone={show} />
      </Popup>
    </Popover.Root>
  );
}

function Fields({ start, onDone }: { start: Interval; onDone: (range: Interval) => void }) {
  const [range, setRange] = useState(start);
  const isInOrder = range.from < range.to;

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (isInOrder) onDone(range);
  }

  return (
    <form onSubmit={submit} className="space-y-3">
      <TimeField
        label="From"
        required
        start={start.from}
        onChange={(from = NaN) => setRange({ ...range, from })}
      />
      <TimeField
        label="To"
        required
        start={start.to}
        onChange={(to = NaN) => setRange({ ...range, to })}
      />
      <div className="flex items-center justify-between gap-2">
        <p role="status" className="text-muted">
          {!isInOrder && "The end must be after the start."}
        </p>
        <button className="button-primary" disabled={!isInOrder}>
          Show
        </button>
      </div>
    </form>
  );
}
