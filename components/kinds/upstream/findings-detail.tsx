import { ChevronRight } from "lucide-react";
import { useParam } from "@/components/data/address/address";
import { usePart } from "@/components/data/stream/use-stream";
import { Detail, Part } from "@/components/ui/detail";
import { PlaceLink } from "@/components/ui/place-link";
import { Mark, Status } from "@/components/ui/status";
import { Lasting } from "@/components/ui/time";
import {
  findingName,
  findingPlace,
  findingReadings,
  readFinding,
  worstFindingsFirst,
} from "@/lib/kinds/finding/assess";
import { gatewayReadings } from "@/lib/kinds/gateway/assess";
import { gatewayName } from "@/lib/kinds/gateway/gateway";
import { tally, type Reading } from "@/lib/model/assessment";
import { allFindings } from "@/lib/model/place";
import { capitalise, compareNames, formatNumber, plural } from "@/lib/util/format";
import { search } from "@/lib/util/search";

const MOST_SHOWN = 100;

function useSummary(): Reading {
  const findings = [...usePart("findings").values()];
  const [worst] = tally(findings.map(readFinding));
  if (!worst) return { tone: "off", label: "No findings" };
  return { tone: worst.tone, label: plural(findings.length, "finding") };
}

/** The way to the findings and gateways, from above the list. The rate cap is named in it. */
export function FindingsBar() {
  const summary = useSummary();
  const findings = usePart("findings");
  const gateways = tally(
    [...usePart("gateways").values()].map(({ status }) => gatewayReadings[status]),
  );
  if (findings.size + gateways.length === 0) return null;
  return (
    <PlaceLink
      to={allFindings}
      keep={["q", "show"]}
      className="row relative flex shrink-0 flex-wrap items-center gap-x-5 gap-y-1 border-b py-2 pr-9 pl-4"
    >
      <Status reading={summary} />
      {gateways.map(({ tone, label, count }) => (
        <span key={label} className="flex items-center gap-1.5 text-muted">
          <Mark of={tone} />
          {plural(count, "gateway")} {label.toLowerCase()}
        </span>
      ))}
      {findings.has("probes_slowed") && (
        <span className="flex items-center gap-1.5 text-muted">
          <Mark of={findingReadings.probes_slowed.tone} />
          Probes slowed by the rate cap
        </span>
      )}
      <ChevronRight aria-hidden className="absolute right-4 size-3.5 text-muted" />
    </PlaceLink>
  );
}

export function FindingsDetail() {
  return (
    <Detail
      title="Gateways and findings"
      subtitle="What is wrong that no single status shows"
      reading={useSummary()}
      list={{ view: "upstreams" }}
      closable
    >
      <Gateways />
      <Findings />
    </Detail>
  );
}

function Gateways() {
  const gateways = [...usePart("gateways").values()].sort((a, b) => compareNames(a.id, b.id));
  if (gateways.length === 0) return null;
  return (
    <Part title="Gateways">
      <ul aria-label="Gateways" className="space-y-1.5">
        {gateways.map((gateway) => (
          <li key={gateway.id} className="grid grid-cols-[minmax(0,1fr)_auto] gap-x-4">
            <span className="truncate">
              <span className="mr-1 font-medium">{gatewayName(gateway)}</span>{" "}
              <span className="text-muted">{gateway.source}</span>
            </span>
            <Status reading={gatewayReadings[gateway.status]} />
            {gateway.error !== undefined && (
              <>
                <span className="wrap-anywhere text-muted">{capitalise(gateway.error)}</span>
                <span className="text-right text-muted">
                  <Lasting since={gateway.since} />
                </span>
              </>
            )}
          </li>
        ))}
      </ul>
    </Part>
  );
}

function Findings() {
  const upstreams = usePart("upstreams");
  const all = usePart("findings");
  const matches = search(useParam("q") ?? "");
  const found = worstFindingsFirst(all.values()).filter((finding) =>
    matches(findingName(finding, upstreams), finding.key, finding.message),
  );
  const hidden = all.size - Math.min(found.length, MOST_SHOWN);
  return (
    <>
      <ul aria-label="Findings" className="divide-y empty:hidden">
        {found.slice(0, MOST_SHOWN).map((finding) => (
          <li key={finding.id}>
            <PlaceLink
              to={findingPlace(finding)}
              className="row grid grid-cols-[minmax(0,1fr)_auto] gap-x-4 gap-y-0.5 px-4 py-2.5 sm:px-5"
            >
              <span className="font-medium wrap-anywhere">{findingName(finding, upstreams)}</span>
              <Status reading={readFinding(finding)} className="self-start" />
              <span className="col-span-2 wrap-anywhere">{finding.message}</span>
              <code className="truncate text-xs text-muted">{finding.key}</code>
              <span className="text-right text-xs text-muted">
                <Lasting since={finding.since} />
              </span>
            </PlaceLink>
          </li>
        ))}
      </ul>
      {hidden > 0 && (
        <p className="px-4 py-2.5 text-muted sm:px-5">
          {formatNumber(hidden)} more {hidden === 1 ? "is" : "are"} not shown. The search applies
          here too.
        </p>
      )}
    </>
  );
}
