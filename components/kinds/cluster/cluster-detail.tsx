import { useClock } from "@/components/data/stream/use-stream";
import { RangePicker } from "@/components/ui/charts/time-axis";
import { History, LatencyChart } from "@/components/ui/charts/time-chart";
import { Detail, Fact, Facts, Part } from "@/components/ui/detail";
import { Notice } from "@/components/ui/notice";
import { Status } from "@/components/ui/status";
import { Countdown, Lasting, LastSeen, Time } from "@/components/ui/time";
import { kinds } from "@/lib/kinds";
import { assessCluster, observedReadings, readyReadings } from "@/lib/kinds/cluster/assess";
import type { Cluster } from "@/lib/kinds/cluster/cluster";
import { readTrail } from "@/lib/model/assessment";
import type { WholeBrief } from "@/lib/protocol/page/questions";
import { capitalise, formatDuration } from "@/lib/util/format";
import { ControlPlane } from "./control-plane";
import { HealthPath } from "./health-path";
import { KarmadaVerdict } from "./karmada-verdict";
import { Certificates, Problems, Warnings, Watches } from "./lists";

export function ClusterDetail({ cluster, whole }: { cluster: Cluster; whole: WholeBrief }) {
  const { name, pending, karmada } = cluster;
  const { others, ...foremost } = assessCluster(cluster);
  const probed = karmada?.probed ?? true;
  return (
    <Detail
      title={name}
      subtitle={
        cluster.server ?? (probed ? "Its address is not known" : "Known only through Karmada")
      }
      reading={whole.reading}
      list={{ view: "clusters" }}
      closable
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
      <ControlPlane cluster={cluster} />
      <Problems groups={whole.groups} />
      {karmada && <KarmadaVerdict karmada={karmada} />}
      <Warnings cluster={name} />
      {probed && <Probes cluster={cluster} />}
      <Certificates picks={(certificate) => certificate.cluster === name} />
      {!karmada && (
        <Watches picks={(watch) => watch.cluster === name}>
          None. List resources under this cluster’s <code className="text-xs">watch</code> in the
          config.
        </Watches>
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
      <Fact name="Last probe">
        <LastSeen at={cluster.observedAt} fresh={!cluster.stale} />
        <div className="text-xs font-normal text-muted">
          every {formatDuration(cluster.intervalMs)}
        </div>
      </Fact>
      <Fact name="Failure threshold">{formatDuration(cluster.failureThresholdMs)}</Fact>
      <Fact name="Success threshold">{formatDuration(cluster.successThresholdMs)}</Fact>
      {cluster.version !== undefined && <Fact name="Version">{cluster.version}</Fact>}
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
