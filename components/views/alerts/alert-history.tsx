import { useFeed } from "@/components/data/stream/use-fetched";
import { Fetched } from "@/components/ui/fetched";
import { Panel } from "@/components/ui/panel";
import { Mark } from "@/components/ui/status";
import { Time } from "@/components/ui/time";
import { describeEvent } from "@/lib/core/describe";
import { alertEventTypes } from "@/lib/kinds/run/alert-history";

const feed = { types: alertEventTypes, limit: 100 };

/** What fired, and who was told, up to the cursor. */
export function AlertHistory() {
  return (
    <Panel title="History" className="">
      <Fetched query={useFeed(feed)} what="the alerts' history">
        {(events) => (
          <ul tabIndex={0} className="max-h-96 overflow-y-auto py-1.5">
            {events.length === 0 && <li className="px-4 py-1.5 text-muted">No alert has fired.</li>}
            {events.map((event) => {
              const {
                mark = "off",
                subject,
                happened,
                detail,
              } = describeEvent(event, new Map()) ?? {};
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
        )}
      </Fetched>
    </Panel>
  );
}
