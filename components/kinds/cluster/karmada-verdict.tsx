import { Fact, Facts, Part } from "@/components/ui/detail";
import { Notice } from "@/components/ui/notice";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import { Time } from "@/components/ui/time";
import { karmadaReadings, whyStale } from "@/lib/kinds/cluster/assess";
import type { KarmadaState } from "@/lib/kinds/cluster/cluster";
import { staleReading } from "@/lib/model/assessment";
import { isoTime } from "@/lib/model/fields";
import { capitalise, formatNumber } from "@/lib/util/format";

/** What the hub says of a member, kept apart from what we observe. */
export function KarmadaVerdict({ karmada }: { karmada: KarmadaState }) {
  const { hub, ready, stale, nodes } = karmada;
  const { tone } = stale ? staleReading : karmadaReadings[ready?.status ?? "Unknown"];
  return (
    <Part title="What Karmada says">
      {stale && (
        <Notice tone="stale">
          {capitalise(whyStale(karmada))}, so this is only what Karmada last said.
        </Notice>
      )}
      <Facts>
        <Fact name={stale ? "Its Ready, last known" : "Its Ready"}>
          <Status reading={{ tone, label: ready?.status ?? "Not set" }} />
          {ready?.since && (
            <div className="text-xs font-normal text-muted">
              since <Time at={isoTime(Date.parse(ready.since))} />
            </div>
          )}
        </Fact>
        <Fact name="Reason">{ready?.reason ?? "none given"}</Fact>
        {nodes && (
          <Fact name="Its node count">
            {formatNumber(nodes.ready)} of {formatNumber(nodes.total)} ready
          </Fact>
        )}
        {karmada.syncMode && <Fact name="Mode">{karmada.syncMode}</Fact>}
        {karmada.kubernetesVersion && <Fact name="Version">{karmada.kubernetesVersion}</Fact>}
        <Fact name="Hub">
          <PlaceLink
            to={{ view: "clusters", cluster: hub }}
            className="underline decoration-faint underline-offset-3 hover:decoration-ink"
          >
            {hub}
          </PlaceLink>
        </Fact>
      </Facts>
      {ready?.message && <p className="wrap-anywhere text-muted">“{ready.message}”</p>}
      <Taints taints={karmada.taints} />
    </Part>
  );
}

function Taints({ taints }: Pick<KarmadaState, "taints">) {
  if (taints.length === 0) return <p className="text-muted">No taints.</p>;
  const texts = taints.map(
    ({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`,
  );
  return (
    <ul aria-label="Taints" className="flex flex-wrap items-baseline gap-1.5">
      {[...new Set(texts)].map((taint) => (
        <li key={taint} className="rounded-sm bg-sunken px-1.5 py-0.5 text-xs wrap-anywhere">
          Taint <code>{taint}</code>
        </li>
      ))}
    </ul>
  );
}
