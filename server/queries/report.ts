import { setImmediate as breathe } from "node:timers/promises";
import { isoTime } from "@/lib/model/fields";
import {
  Availabilities,
  worstAvailabilityFirst,
  type Availability,
  type Outage,
  type Page,
  type Report,
} from "@/lib/timeline/availability";
import { intervalOf, lengthOf, overlap, without, type Interval } from "@/lib/util/interval";
import type { History } from "../store/journal";
import { eachEvent, type Recording } from "./recording";
import { gapsIn } from "./timeline/build-timeline";
import { scanTurns } from "./timeline/scan-health";

const MOST_LISTED = 500;
const SUBJECTS_AT_A_TIME = 20;

/** How a range went: availability, outages and pages. */
export async function buildReport(
  { history, extent }: Pick<Recording, "history" | "extent">,
  wanted: Interval,
  signal: AbortSignal,
): Promise<Report> {
  const kept = overlap(wanted, extent);
  const range = kept.from <= kept.to ? kept : { from: wanted.from, to: wanted.from };
  const gaps = gapsIn(history, range).map(intervalOf);
  const availabilities = new Availabilities(range, gaps);
  await scanTurns(history, range, (turn) => availabilities.add(turn), signal);

  const subjects: Availability[] = [];
  const outages: Outage[] = [];
  for (const own of availabilities.finish()) {
    for (const outage of own.outages) outages.push(outage);
    if (subjects.push(own.availability) % SUBJECTS_AT_A_TIME === 0)
      await breathe(undefined, { signal });
  }
  const pages = pagesIn(history, range);
  return {
    from: isoTime(range.from),
    to: isoTime(range.to),
    gapMs: without([range], gaps).reduce((rest, part) => rest - lengthOf(part), lengthOf(range)),
    subjects: subjects.sort(worstAvailabilityFirst),
    outages: outages
      .sort((a, b) => b.ms - a.ms)
      .slice(0, MOST_LISTED)
      .sort((a, b) => a.from.localeCompare(b.from)),
    moreOutages: Math.max(0, outages.length - MOST_LISTED),
    pages: pages.slice(0, MOST_LISTED),
    morePages: Math.max(0, pages.length - MOST_LISTED),
  };
}

function pagesIn(history: History, range: Interval): Page[] {
  const pages: Page[] = [];
  for (const event of eachEvent(history, { ...range, types: ["alert.sent"] })) {
    if (event.type !== "alert.sent" || event.resolved) continue;
    const { at, receiver, kind, label, alerts, count } = event;
    const [since = at] = alerts.map((alert) => alert.since).sort();
    pages.push({ at, receiver, kind, label, names: alerts.map(({ name }) => name), count, since });
  }
  return pages;
}
