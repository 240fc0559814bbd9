import { X, ZoomIn } from "lucide-react";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { around } from "@/lib/timeline/zoom";
import { formatDuration, formatTime } from "@/lib/util/format";
import { lengthOf } from "@/lib/util/interval";
import { ExportButton, SaveIncident } from "../incidents/actions";
import { CopyMarkdown, DownloadCsv } from "./share";
import { select, useSelection } from "./use-filter";
import type { ViewRange } from "./use-view-range";

/** What can be done with the brushed range, or else with the one on screen. */
export function RangeActions({ view }: { view: ViewRange }) {
  const [zone] = useTimeZone();
  const selection = useSelection();
  const range = selection ?? view.range;

  function zoomIn() {
    view.show(around(range, 0));
    select(undefined);
  }

  return (
    <div className="flex flex-wrap items-center gap-2 border-b py-2 pr-2 pl-4">
      <div className="mr-auto flex min-h-7 flex-wrap items-center gap-2">
        <h2 className="font-medium">{selection ? "Selected" : "In view"}</h2>
        <span className="text-muted">
          {selection &&
            `${formatTime(range.from, zone, range.to)} to ${formatTime(range.to, zone)} · `}
          {formatDuration(lengthOf(range))}
        </span>
        {selection && (
          <>
            <button
              className="button px-2"
              aria-label="Zoom to the selection"
              title="Zoom to the selection"
              onClick={zoomIn}
            >
              <ZoomIn aria-hidden className="size-3.5" />
            </button>
            <button
              data-close
              className="button px-2"
              aria-label="Clear the selection"
              title="Clear the selection (Esc)"
              onClick={() => select(undefined)}
            >
              <X aria-hidden className="size-3.5" />
            </button>
          </>
        )}
      </div>
      <CopyMarkdown range={range} />
      <DownloadCsv range={range} />
      <ExportButton range={range} />
      <SaveIncident range={range} />
    </div>
  );
}
