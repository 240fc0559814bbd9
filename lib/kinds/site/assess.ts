import { removed, unsure, well, type AlertRule } from "@/lib/model/alert-rule";
import type { Assessment, Fault, Reading } from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import { formatList, formatNumber } from "@/lib/util/format";
import { describeSlowdown, slowdownCauses } from "../run/run";
import type { Site, SiteReport, SiteStatus } from "./site";

const MOST_NAMES = 5;

const readings: Record<SiteStatus, Reading> = {
  observed: { tone: "ok", label: "Observed" },
  awaited: { tone: "busy", label: "Waiting for an agent" },
  unobserved: { tone: "stale", label: "No agent" },
};

export function readSite({ status, agents, stretch, elsewhere }: SiteReport) {
  if (stretch) {
    const reading: Reading = { tone: "warn", label: "Slowed" };
    return { reading, reason: `${slowdownCauses[stretch.cause]}. ${describeSlowdown(stretch)}` };
  }
  const reading = readings[status];
  if (elsewhere) return { reading, reason: "its agents report to another replica" };
  if (status === "awaited") return { reading, reason: "no agent is connected just now" };
  if (status === "unobserved") {
    return { reading, reason: "no agent is connected, so its nodes are not being probed" };
  }
  const isListed = agents.length <= MOST_NAMES;
  const who = isListed ? formatList(agents) : `${formatNumber(agents.length)} agents`;
  return { reading, reason: `probed by ${who}` };
}

/** The list of upstreams finds them by their labels, of which `site` is one. */
export function sitePlace(name: string): Place {
  return { view: "upstreams", q: `site=${name}` };
}

export function assessSite(site: Site): Assessment {
  const { name, status, stretch, since, elsewhere } = site;
  const standing = { ...readSite(site), since };
  const about = { ...standing, subject: name, described: true };
  const faults: Fault[] = [];
  if (status === "unobserved") {
    const words = { title: `site ${name} has no agent`, several: "sites have no agent" };
    faults.push({
      ...about,
      ...words,
      kind: "site_unobserved",
      ...(elsewhere && { pages: false }),
    });
  } else if (stretch) {
    const words = { title: `probes at site ${name} are late`, several: "sites' probes are late" };
    faults.push({ ...about, ...words, kind: "site_probes_late" });
  }
  return { ...standing, name: `site ${name}`, place: sitePlace(name), faults };
}

export const siteAlerts: AlertRule[] = [
  {
    kind: "site_unobserved",
    label: "Site has no agent",
    severity: "critical",
    ending(name, { sites }) {
      const site = sites.get(name);
      if (!site) return removed();
      return site.status === "observed" ? well : unsure(readSite(site).reason);
    },
    place: sitePlace,
  },
];
