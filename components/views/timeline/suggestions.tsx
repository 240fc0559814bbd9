import { ChevronRight, Siren, ZoomIn } from "lucide-react";
import { Collapsible } from "radix-ui";
import { setParams, useParam } from "@/components/data/address/address";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { Empty } from "@/components/ui/empty";
import { Mark } from "@/components/ui/status";
import { HeldBack, useSteadyRows } from "@/components/ui/steady-rows";
import type { Suggestion } from "@/lib/timeline/timeline";
import { LEAD_MS } from "@/lib/timeline/trouble-groups";
import { formatDuration, formatTime } from "@/lib/util/format";
import { lengthOf, type Interval } from "@/lib/util/interval";
import { ExportButton, SaveIncident } from "../incidents/actions";

/** Kept after the trouble, to show that it stayed over. */
const TAIL_MS = 10_000;

interface Props {
  suggestions: readonly Suggestion[];
  more: number;
  scope: string;
  today: number;
  go: (at: number) => void;
  zoomTo: (range: Interval) => void;
}

/** Newest first. The first is open until another is chosen. */
export function Suggestions({ suggestions, more, scope, ...rest }: Props) {
  const { kept, arrived, pointer } = useSteadyRows(suggestions.toReversed(), scope);
  const opened = useParam("trouble") ?? kept[0]?.row.id;
  if (kept.length === 0) {
    return (
      <Empty Icon={Siren} title="No trouble was recorded in this range">
        Failures that come together are grouped here.
      </Empty>
    );
  }
  return (
    <div {...pointer}>
      <HeldBack count={arrived.length} />
      <ul className="divide-y">
        {kept.map(({ row }) => (
          <Row key={row.id} suggestion={row} isOpen={row.id === opened} {...rest} />
        ))}
      </ul>
      {more > 0 && (
        <p className="border-t px-4 py-2 text-muted">
          {more} earlier are left out. A shorter range shows them.
        </p>
      )}
    </div>
  );
}

interface RowProps extends Pick<Props, "today" | "go" | "zoomTo"> {
  suggestion: Suggestion;
  isOpen: boolean;
}

function Row({ suggestion, isOpen, today, go, zoomTo }: RowProps) {
  const [zone] = useTimeZone();
  const { id, from, to, title, tone, ongoing, steps, coincidence } = suggestion;
  const range = { from: from - LEAD_MS, to: to + TAIL_MS };
  return (
    <Collapsible.Root
      asChild
      open={isOpen}
      onOpenChange={(open) => setParams({ trouble: open ? id : "none" })}
    >
      <li>
        <Collapsible.Trigger className="row group flex w-full gap-2.5 py-2 pr-3 pl-4 text-left">
          <Mark of={tone} className="mt-0.75 size-3.5" />
          <span className="flex min-w-0 flex-1 flex-wrap items-baseline justify-between gap-x-3">
            <span className="min-w-0 font-medium wrap-anywhere">{title}</span>
            <span className="text-xs text-muted">
              {formatTime(from, zone, today)}
              {ongoing ? " · not over" : to > from && ` · ${formatDuration(lengthOf(suggestion))}`}
            </span>
          </span>
          <ChevronRight
            aria-hidden
            className="mt-0.75 size-3.5 shrink-0 text-muted transition-transform group-aria-expanded:rotate-90"
          />
        </Collapsible.Trigger>
        <Collapsible.Content className="pb-3">
          <ol>
            {steps.map(({ at, mark, text }, index) => (
              <li key={index}>
                <button
                  onClick={() => go(at)}
                  className="row flex w-full gap-2.5 py-0.5 pr-4 pl-4 text-left "
                >
                  <span className="text-xs leading-5 whitespace-nowrap text-muted">
                    {formatTime(at, zone, from)}
                  </span>
                  <Mark of={mark} className="mt-1 size-3" />
                  <span className="min-w-0 wrap-anywhere">{text}</span>
                </button>
              </li>
            ))}
          </ol>
          {coincidence && (
            <p className="mt-1 px-4 text-xs wrap-anywhere text-muted">{coincidence}</p>
          )}
          <div className="mt-2 flex flex-wrap gap-2 px-4 ">
            <button className="button" onClick={() => zoomTo(range)}>
              <ZoomIn aria-hidden className="size-3.5" />
              Zoom to it
            </button>
            <ExportButton range={range} title={title} />
            <SaveIncident range={range} title={title} />
          </div>
        </Collapsible.Content>
      </li>
    </Collapsible.Root>
  );
}
