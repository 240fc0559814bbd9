import { z } from "zod";
import { keptStrip } from "@/lib/model/assessment";
import { event, time } from "@/lib/model/fields";
import type { Kind } from "@/lib/model/kind";
import { formatMoment } from "@/lib/util/format";

const plan = z.strictObject({
  /** That of its silence. */
  id: z.string(),
  /** What the silence matches, in words. */
  what: z.string(),
  reason: z.string(),
  author: z.string(),
  from: time,
  to: time,
});

const maintenanceRow = plan.extend({ begun: z.boolean(), since: time, strip: keptStrip });
export type Maintenance = z.infer<typeof maintenanceRow>;

const maintenanceEvents = [
  event("maintenance.planned", plan.shape),
  /** Its silence was ended early. One that runs its course needs no event. */
  event("maintenance.ended", { id: z.string(), what: z.string(), by: z.string() }),
] as const;

export const underWay = { tone: "busy", label: "Maintenance" } as const;
const place = { view: "alerts" } as const;
const utc = (at: string) => formatMoment(Date.parse(at), "utc");

/** A silence that was planned ahead. It is in the history so that a replay and a report can show it. */
export const maintenanceKind: Kind<Maintenance, typeof maintenanceEvents> = {
  nouns: ["planned maintenance", "planned maintenances"],
  counted: false,
  row: maintenanceRow,
  keyOf: ({ id }) => id,
  belongsTo: () => ({}),
  events: maintenanceEvents,
  apply: {
    "maintenance.planned": ({ seq, at, type, ...planned }, { maintenance }) =>
      maintenance.set(planned.id, { ...planned, begun: at >= planned.from, since: at }),
    "maintenance.ended": ({ id }, { maintenance }) => maintenance.delete(id),
  },
  elapse(row, at) {
    if (at >= row.to) return undefined;
    return at >= row.from && !row.begun ? { ...row, begun: true, since: row.from } : row;
  },
  unobserved: (row) => row,
  assess: ({ what, reason, author, begun, since }) => ({
    name: what,
    place,
    reading: begun ? underWay : { tone: "off", label: "Planned" },
    reason: `${author}: ${reason}`,
    since,
    faults: [],
  }),
  lanes: { kind: "maintenance", title: "Planned" },
  strip: (row) => row.strip ?? [],
  describe: {
    "maintenance.planned": ({ id: lane, what, reason, author, from, to }) => ({
      ...{ mark: "off", subject: `Maintenance of ${what}`, place, lane },
      happened: `was planned by ${author}`,
      detail: `${utc(from)} to ${utc(to)}: ${reason}`,
    }),
    "maintenance.ended": ({ id: lane, what, by }) => ({
      ...{ mark: "off", subject: `Maintenance of ${what}`, place, lane },
      happened: `was ended early by ${by}`,
    }),
  },
  alerts: [],
  gauges: [],
  cards: [],
  isOnCard: () => false,
  forCard: (row) => ({ ...row, what: "", reason: "", author: "" }),
};
