import { useSelector } from "@/components/data/address/use-labels";
import { useFeed } from "@/components/data/stream/use-fetched";
import { Fetched } from "@/components/ui/fetched";
import { Panel } from "@/components/ui/panel";
import { Mark } from "@/components/ui/status";
import { Time } from "@/components/ui/time";
import type { StreamEvent } from "@/lib/core/events";
import {
  alertEventTypes,
  describeAlertEvent,
  narrowAlertEvent,
  type AlertEvent,
} from "@/lib/kinds/run/alert-history";
import { plural } from "@/lib/util/format";

const feed = { types: alertEventTypes, limit: 100 };

/** What fired, and who was told, up to the cursor. */
export function AlertHistory() {
  return (
    <Panel title="History" className="">
      <Fetched query={useFeed(feed)} what="the alerts' history">
        {(events) => <Lines events={events as Recorded[]} />}
      </Fetched>
    </Panel>
  );
}

type Recorded = Extract<StreamEvent, { type: AlertEvent["type"] }>;

function Lines({ events }: { events: Recorded[] }) {
  const selector = useSelector();
  const shown = events.flatMap((event) => narrowAlertEvent(event, selector) ?? []);
  return (
    <ul tabIndex={0} className="max-h-96 overflow-y-auto py-1.5">
      {shown.length === 0 && (
        <li className="px-4 py-1.5 text-muted">
          {events.length === 0
            ? "No alert has fired."
            : `None of the last ${plural(events.length, "event")} has these labels.`}
        </li>
      )}
      {shown.map((event) => {
        const { mark, subject, happened, detail } = describeAlertEvent(event);
        return (
          <li key={event.seq} className="flex gap-2.5 px-4 py-1">
            <span className="text-xs leading-5 text-muted">
              <Time at={event.at} />
            </span>
            <Mark of={mark} className="mt-0.75 size-3.5" />
            <span className="min-w-0 wrap-anywhere">
              {subject} <span className="font-medium">{happened}</span>{" "}
              <span className="ml-1 text-muted">{detail}</span>
            </span>
          </li>
        );
      })}
    </ul>
  );
}
