import { ChevronRight } from "lucide-react";
import { useParam } from "@/components/data/address/address";
import { usePart, useSelected } from "@/components/data/stream/use-stream";
import { Detail } from "@/components/ui/detail";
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
import { assessGateway } from "@/lib/kinds/gateway/assess";
import { needsAttention, tally, type Reading } from "@/lib/model/assessment";
import { allFindings } from "@/lib/model/place";
import { formatNumber, plural, uncapitalise } from "@/lib/util/format";
import { search } from "@/lib/util/search";
import { GatewayList, readGateway } from "./gateway-list";

const MOST_SHOWN = 100;

function useSummary(): Reading {
  const findings = [...useSelected().findings.values()];
  const upstreams = usePart("upstreams");
  const [worst] = tally(findings.map((finding) => readFinding(finding, upstreams)));
  if (!worst) return { tone: "off", label: "No findings" };
  return { tone: worst.tone, label: plural(findings.length, "finding") };
}

/** The way to the findings and gateways, from above the list. The rate cap is named in it. */
export function FindingsBar() {
  const summary = useSummary();
  const findings = useSelected().findings;
  const gateways = tally([...useSelected().gateways.values()].map(readGateway));
  if (findings.size + gateways.length === 0) return null;
  return (
    <PlaceLink
      to={allFindings}
      keep={["q", "show"]}
      className="row relative flex shrink-0 flex-wrap items-center gap-x-5 gap-y-1 border-b py-2 pr-9 pl-4"
    >
      {findings.size > 0 && <Status reading={summary} />}
      {gateways.map(({ tone, label, count }) => (
        <span key={label} className="flex items-center gap-1.5 text-muted">
          <Mark of={tone} />
          {plural(count, "gateway")}: {uncapitalise(label)}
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
  const summary = useSummary();
  const troubles = [...useSelected().gateways.values()].map((each) => assessGateway(each).reading);
  const [worst] = tally([summary, ...troubles]).filter(({ tone }) => needsAttention(tone));
  return (
    <Detail
      title="Gateways and findings"
      subtitle="What is wrong that no single status shows"
      reading={worst ?? summary}
      list={{ view: "upstreams" }}
      closable
    >
      <GatewayList />
      <Findings />
    </Detail>
  );
}

function Findings() {
  const upstreams = usePart("upstreams");
  const all = useSelected().findings;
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
              <Status reading={readFinding(finding, upstreams)} className="self-start" />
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
