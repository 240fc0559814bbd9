import { useClock, useShownState } from "@/components/data/stream/use-stream";
import { RangePicker } from "@/components/ui/charts/time-axis";
import { History, LatencyChart } from "@/components/ui/charts/time-chart";
import { Detail, Fact, Facts, Part } from "@/components/ui/detail";
import { Notice } from "@/components/ui/notice";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import { Countdown, Lasting, LastSeen, Time } from "@/components/ui/time";
import { kinds } from "@/lib/kinds";
import { assessCluster, observedReadings, readyReadings } from "@/lib/kinds/cluster/assess";
import type { Cluster } from "@/lib/kinds/cluster/cluster";
import { assessWatch } from "@/lib/kinds/watch/assess";
import type { Watch } from "@/lib/kinds/watch/watch";
import { readTrail } from "@/lib/model/assessment";
import { capitalise, formatDuration } from "@/lib/util/format";
import { HealthPath } from "./health-path";
import { KarmadaVerdict } from "./karmada-verdict";
import { NodeCount } from "./node-count";

export function ClusterDetail({ cluster, watches }: { cluster: Cluster; watches: Watch[] }) {
  const { name, pending, karmada } = cluster;
  const { others, ...foremost } = assessCluster(cluster);
  const probed = karmada?.probed ?? true;
  return (
    <Detail
      title={name}
      subtitle={
        cluster.server ?? (probed ? "Its address is not known" : "Known only through Karmada")
      }
      reading={foremost.reading}
      list={{ view: "clusters" }}
    >
      <Part>
        {[foremost, ...others].map(({ reading, reason }) => (
          <Notice key={reading.label} tone={reading.tone}>
            {capitalise(reason)}
          </Notice>
        ))}
        {pending && <PendingFlip pending={pending} />}
        {probed && <OurVerdict cluster={cluster} />}
      </Part>
      {karmada && <KarmadaVerdict karmada={karmada} />}
      {probed && <Probes cluster={cluster} />}
      {!karmada && (
        <Part title="Its watches">
          <Watches watches={watches} />
        </Part>
      )}
    </Detail>
  );
}

function OurVerdict({ cluster }: { cluster: Cluster }) {
  const { ready, observed, stale } = cluster;
  return (
    <Facts>
      <Fact name={stale ? "Ready, last known" : "Ready"}>
        <Status reading={{ ...readyReadings[ready], label: ready }} />
        <Since at={cluster.since} stale={stale} />
      </Fact>
      <Fact name={stale ? "Last observed" : "Just observed"}>
        {observed ? <Status reading={observedReadings[observed]} /> : "nothing yet"}
        {observed && <Since at={cluster.observedSince} stale={stale} />}
      </Fact>
      {!cluster.karmada && <NodeCount nodes={cluster.nodes} frozenSince={cluster.frozenSince} />}
      <Fact name="Last probe">
        <LastSeen at={cluster.observedAt} fresh={!cluster.stale} />
        <div className="text-xs font-normal text-muted">
          every {formatDuration(cluster.intervalMs)}
        </div>
      </Fact>
      <Fact name="Failure threshold">{formatDuration(cluster.failureThresholdMs)}</Fact>
      <Fact name="Success threshold">{formatDuration(cluster.successThresholdMs)}</Fact>
    </Facts>
  );
}

function Probes({ cluster }: { cluster: Cluster }) {
  const { name, observed, readyz, livez } = cluster;
  return (
    <>
      {readyz && livez && (
        <div className="grid @xl:grid-cols-2">
          <HealthPath answer={readyz} draining={observed === "draining"} />
          <HealthPath answer={livez} className="@max-xl:border-t @xl:border-l" />
        </div>
      )}
      <Part title="Readiness and latency" aside={<RangePicker long />}>
        <History name="Ready" trail={readTrail(cluster.readyTrail, readyReadings)} />
        <History name="Observed" trail={readTrail(cluster.observedTrail, observedReadings)} />
        <LatencyChart series={`cluster-latency:${name}`} trail={kinds.clusters.strip(cluster)} />
      </Part>
    </>
  );
}

function Since({ at, stale }: { at: string; stale: boolean }) {
  return (
    <div className="text-xs font-normal text-muted">
      {!stale && (
        <>
          <Lasting since={at} />,{" "}
        </>
      )}
      since <Time at={at} />
    </div>
  );
}

function PendingFlip({ pending }: { pending: NonNullable<Cluster["pending"]> }) {
  const { asOf } = useClock();
  const [since, flipsAt] = [Date.parse(pending.since), Date.parse(pending.flipsAt)];
  const share = Math.min(1, (asOf - since) / Math.max(1, flipsAt - since));
  return (
    <Notice tone={pending.to === "True" ? "busy" : "warn"}>
      Ready turns <strong className="font-medium">{pending.to}</strong>{" "}
      <Countdown to={pending.flipsAt} due="at the next probe" />, unless the answer changes.
      <div aria-hidden className="mt-1.5 mb-1 h-1 rounded-full bg-fill/20">
        <div className="h-full rounded-full bg-fill" style={{ width: `${100 * share}%` }} />
      </div>
    </Notice>
  );
}

function Watches({ watches }: { watches: Watch[] }) {
  const state = useShownState();
  if (watches.length === 0) {
    return (
      <p className="text-muted">
        None. List resources under this cluster’s <code className="text-xs">watch</code> in the
        config.
      </p>
    );
  }
  return (
    <ul className="divide-y overflow-hidden rounded-md border">
      {watches.map((watch) => (
        <li key={watch.id}>
          <PlaceLink
            to={{ view: "watches", watch: watch.id }}
            data-row
            className="row grid grid-cols-[minmax(0,1fr)_auto] gap-x-4 px-3 py-1.5 @xl:grid-cols-[minmax(0,2fr)_6rem_minmax(0,3fr)]"
          >
            <span className="truncate font-medium">{watch.target}</span>
            <Status reading={assessWatch(watch, state).reading} />
            <span className="truncate text-muted @max-xl:col-span-2">
              {capitalise(assessWatch(watch, state).reason)}
            </span>
          </PlaceLink>
        </li>
      ))}
    </ul>
  );
}
