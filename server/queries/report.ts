import { setImmediate as breathe } from "node:timers/promises";
import { underWay } from "@/lib/kinds/maintenance/kind";
import { narrowAlertEvent } from "@/lib/kinds/run/alert-history";
import { isoTime } from "@/lib/model/fields";
import type { Labels } from "@/lib/model/labels";
import { Availabilities } from "@/lib/timeline/availabilities";
import {
  worstAvailabilityFirst,
  type Availability,
  type MaintenanceWindow,
  type Outage,
  type Page,
  type Report,
} from "@/lib/timeline/availability";
import type { Turn } from "@/lib/timeline/turns";
import { groupBy } from "@/lib/util/group-by";
import { intervalOf, lengthOf, overlap, type Interval } from "@/lib/util/interval";
import type { History } from "../store/journal";
import { eachEvent, type Recording } from "./recording";
import { gapsIn } from "./timeline/build-timeline";
import { RangeLabels } from "./timeline/range-labels";
import { scanTurns } from "./timeline/scan-health";

const MOST_LISTED = 500;
const SUBJECTS_AT_A_TIME = 20;

/** How a range went: availability, outages and pages. */
export async function buildReport(
  { history, extent }: Pick<Recording, "history" | "extent">,
  { labels, group, ...wanted }: Interval & { labels?: Labels; group?: string },
  signal: AbortSignal,
): Promise<Report> {
  const kept = overlap(wanted, extent);
  const range = kept.from <= kept.to ? kept : { from: wanted.from, to: wanted.from };
  const gaps = gapsIn(history, range).map(intervalOf);
  const availabilities = new Availabilities(range, gaps);
  const whose = (labels ?? group) ? new RangeLabels(history, range, labels) : undefined;
  const planned: Turn[] = [];
  function onTurn(turn: Turn): void {
    if (turn.member.table === "maintenance") planned.push(turn);
    // Another team's cluster node may be the cause of an outage.
    else if (!whose || turn.member.table === "objects" || whose.hasMember(turn.member))
      availabilities.add(turn);
  }
  await scanTurns(history, range, onTurn, signal);

  const subjects: Availability[] = [];
  const outages: Outage[] = [];
  for (const own of availabilities.finish()) {
    for (const outage of own.outages) outages.push(outage);
    const { kind, subject } = own.availability;
    const labelled = { ...own.availability, labels: whose?.labelsOf(`${kind}s`, subject) };
    if (subjects.push(labelled) % SUBJECTS_AT_A_TIME === 0) await breathe(undefined, { signal });
  }
  const pages = pagesIn(history, range, labels);
  return {
    from: isoTime(range.from),
    to: isoTime(range.to),
    gapMs: lengthOf(range) - availabilities.observedMs,
    subjects: subjects.sort(worstAvailabilityFirst),
    outages: outages
      .sort((a, b) => b.ms - a.ms)
      .slice(0, MOST_LISTED)
      .sort((a, b) => a.from.localeCompare(b.from)),
    moreOutages: Math.max(0, outages.length - MOST_LISTED),
    pages: pages.slice(0, MOST_LISTED),
    morePages: Math.max(0, pages.length - MOST_LISTED),
    maintenance: windowsOf(planned, range),
    labels,
  };
}

function windowsOf(turns: Turn[], range: Interval): MaintenanceWindow[] {
  return [...groupBy(turns, ({ member }) => member.id).values()]
    .flatMap((own) => {
      const start = own.find(({ reading }) => reading?.label === underWay.label);
      if (!start) return [];
      const during = overlap(
        { from: start.at, to: own.find(({ reading }) => !reading)?.at ?? Infinity },
        range,
      );
      const about = { what: start.member.name, reason: start.reason ?? "" };
      return lengthOf(during) > 0
        ? { ...about, from: isoTime(during.from), to: isoTime(during.to) }
        : [];
    })
    .sort((a, b) => a.from.localeCompare(b.from));
}

function pagesIn(history: History, range: Interval, labels: Labels | undefined): Page[] {
  const pages: Page[] = [];
  for (const event of eachEvent(history, { ...range, types: ["alert.sent"] })) {
    if (event.type !== "alert.sent" || event.resolved) continue;
    const own = narrowAlertEvent(event, labels);
    if (!own) continue;
    const { at, receiver, kind, label, alerts, count } = own;
    const [since = at] = alerts.map((alert) => alert.since).sort();
    pages.push({ at, receiver, kind, label, names: alerts.map(({ name }) => name), count, since });
  }
  return pages;
}
