import { memo } from "react";
import { useSelector } from "@/components/data/address/use-labels";
import { useAnswer } from "@/components/data/stream/use-answer";
import { Legend, Strip } from "@/components/ui/charts/strip";
import { RangePicker, TimeAxis } from "@/components/ui/charts/time-axis";
import { Name } from "@/components/ui/name";
import { Panel } from "@/components/ui/panel";
import { PlaceLink } from "@/components/ui/place-link";
import { useSteadyRows } from "@/components/ui/steady-rows";
import type { RecentLane } from "@/lib/timeline/recent-lanes";

const columns = "grid grid-cols-[7rem_1fr] items-center gap-3 px-4 sm:grid-cols-[13rem_1fr]";

export const RecentTimeline = memo(function RecentTimeline({ className }: { className: string }) {
  return (
    <Panel
      title="Timeline"
      aside={
        <div className="flex items-center gap-6">
          <Legend className="max-lg:hidden" />
          <RangePicker />
        </div>
      }
      className={className}
    >
      <div className={`${columns} -mb-1 pt-2 lg:ml-24`}>
        <span />
        <TimeAxis />
      </div>
      <div className="divide-y">
        <EveryLane />
      </div>
      <Legend className="border-t px-4 py-2.5 lg:hidden" />
    </Panel>
  );
});

function EveryLane() {
  return useAnswer("lanes", { labels: useSelector() })?.map((part) => (
    <Lanes key={part.title} {...part} />
  ));
}

const Lanes = memo(function Lanes({ title, lanes }: { title: string; lanes: RecentLane[] }) {
  const { all, pointer } = useSteadyRows(lanes);
  return (
    <div className="py-1.5 lg:flex" {...pointer}>
      <h3 className="w-24 shrink-0 pl-4 text-xs leading-6 text-muted">{title}</h3>
      <ul className="flex-1">
        {all.map(({ row: { id, name, trail, resyncs, place }, gone }) => {
          const content = (
            <>
              <Name name={name} />
              {!gone && <Strip trail={trail} resyncs={resyncs} />}
            </>
          );
          return (
            <li key={id}>
              {place ? (
                <PlaceLink to={place} data-row className={`row h-6 ${columns}`}>
                  {content}
                </PlaceLink>
              ) : (
                <div className={`h-6 text-muted ${columns}`}>{content}</div>
              )}
            </li>
          );
        })}
      </ul>
    </div>
  );
});
