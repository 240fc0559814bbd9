import { Tabs } from "radix-ui";
import { setParams, useChoice } from "@/components/data/address/address";
import { useFollow } from "@/components/data/stream/stream-provider";
import { useShownState } from "@/components/data/stream/use-stream";
import { RangePicker } from "@/components/ui/charts/time-axis";
import { ChangesChart, RevisionChart } from "@/components/ui/charts/time-chart";
import { Detail, Fact, Facts, Part } from "@/components/ui/detail";
import { Notice } from "@/components/ui/notice";
import { Status } from "@/components/ui/status";
import { Ago, Countdown, Lasting, LastSeen, Time } from "@/components/ui/time";
import { assessWatch } from "@/lib/kinds/watch/assess";
import type { Watch } from "@/lib/kinds/watch/watch";
import { staleReading } from "@/lib/model/assessment";
import { capitalise, formatNumber } from "@/lib/util/format";
import { useWaits } from "../wait/use-waits";
import { WatchWaits } from "../wait/watch-waits";
import { Changes } from "./changes";
import { Objects } from "./objects";
import { Resyncs } from "./resyncs";

export function WatchDetail({ watch }: { watch: Watch }) {
  useFollow("watches", watch.id);
  const { reading, reason, since, isUp = false } = assessWatch(watch, useShownState());

  return (
    <Detail
      title={watch.id}
      subtitle={`${{ etcd: "etcd", kubernetes: "Kubernetes", file: "File" }[watch.kind]} · ${watch.target}`}
      reading={reading}
      list={{ view: "watches" }}
    >
      <Part>
        <Notice tone={reading.tone}>
          {reading.label} <Lasting since={since} />. {capitalise(reason)}
          {watch.retryAt !== undefined && (
            <span className="text-muted">
              {" "}
              · next retry <Countdown to={watch.retryAt} due="now" />
            </span>
          )}
        </Notice>
        {watch.audit?.error !== undefined && (
          <Notice tone="warn">The last audit could not be made: {watch.audit.error}</Notice>
        )}
        <Facts>
          <Fact name="Revision">{watch.revision === "0" ? "none yet" : watch.revision}</Fact>
          <Fact name="Last confirmed">
            <LastSeen at={watch.confirmedAt} fresh={isUp} />
          </Fact>
          <Fact name="Last change">
            {watch.changedAt === null ? "none seen" : <Ago at={watch.changedAt} />}
          </Fact>
          <Fact name="Reconnects">{formatNumber(watch.reconnects)}</Fact>
          <Fact name="Resyncs">{formatNumber(watch.resyncs)}</Fact>
          <Fact name="Last audit">{watch.audit ? <Ago at={watch.audit.at} /> : "none yet"}</Fact>
        </Facts>
        {watch.lastError && watch.error === undefined && (
          <p className="text-xs wrap-anywhere text-muted">
            Last error, at <Time at={watch.lastError.at} />: {watch.lastError.message}
          </p>
        )}
      </Part>
      <div className="grid @3xl:grid-cols-[3fr_2fr]">
        <Part title="Revision and resyncs" aside={<RangePicker long />}>
          <RevisionChart watch={watch} />
        </Part>
        <Part title="Changes in each 5 s" className="@max-3xl:border-t @3xl:border-l">
          <ChangesChart watch={watch} />
        </Part>
      </div>
      <Contents watch={watch} current={reading.tone === "ok"} />
    </Detail>
  );
}

/** Objects are only as fresh as their watch: unless it is `current`, they lose their colour. */
function Contents({ watch, current }: { watch: Watch; current: boolean }) {
  const { id, objects, revision } = watch;
  const hasWaits = watch.kind === "kubernetes";
  const [tab] = useChoice("tab", ["objects", "changes", "resyncs", ...(hasWaits ? ["waits"] : [])]);
  const running = useWaits(id).filter(({ outcome }) => !outcome).length;
  const open = (next: string) =>
    setParams({ watch: id, tab: next === "objects" ? undefined : next });
  const trigger =
    "relative h-10 px-2 font-medium text-muted transition-colors after:absolute after:inset-x-2 after:-bottom-px after:h-0.5 hover:text-ink aria-selected:text-ink aria-selected:after:bg-ink";
  return (
    <Tabs.Root
      value={tab}
      onValueChange={open}
      data-stale={!current || undefined}
      className="relative"
    >
      <Tabs.List aria-label="Contents of the watch" className="flex gap-2 border-b px-2 sm:px-3">
        <Tabs.Trigger value="objects" className={trigger}>
          Objects <span className="ml-0.5 font-normal text-muted">{formatNumber(objects)}</span>
        </Tabs.Trigger>
        <Tabs.Trigger value="changes" className={trigger}>
          Changes
        </Tabs.Trigger>
        <Tabs.Trigger value="resyncs" className={trigger}>
          Resyncs
        </Tabs.Trigger>
        {hasWaits && (
          <Tabs.Trigger value="waits" className={trigger}>
            Waits {running > 0 && <span className="ml-0.5 font-normal text-muted">{running}</span>}
          </Tabs.Trigger>
        )}
      </Tabs.List>
      {!current && (
        <Status
          reading={staleReading}
          className="absolute top-3 right-4 text-xs sm:right-5 @max-md:static @max-md:px-4 @max-md:pt-3"
        />
      )}
      <Tabs.Content value="objects">
        <Objects watch={id} listed={revision !== "0"} />
      </Tabs.Content>
      <Tabs.Content value="changes">
        <Changes watch={id} />
      </Tabs.Content>
      <Tabs.Content value="resyncs">
        <Resyncs watch={id} />
      </Tabs.Content>
      <Tabs.Content value="waits">
        <WatchWaits watch={id} />
      </Tabs.Content>
    </Tabs.Root>
  );
}
