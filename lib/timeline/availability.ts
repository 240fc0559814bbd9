import { z } from "zod";
import { labelWords, ownerOf } from "../core/ownership";
import type { State } from "../core/state";
import { count, time } from "../model/fields";
import { formatLabels, labelMap } from "../model/labels";
import { compareNames } from "../util/format";
import { search } from "../util/search";

const subjectKind = z.enum(["upstream", "cluster", "etcd"]);
const subject = { kind: subjectKind, subject: z.string(), name: z.string() };

/** The four times add up to the part of the range in which the subject existed. */
const availability = z.object({
  ...subject,
  upMs: count,
  degradedMs: count,
  downMs: count,
  unobservedMs: count,
  /** 1 − down ÷ observed, or null when nothing was observed. */
  availability: z.number().nullable(),
  /** Set when the report was asked for by a label. */
  labels: labelMap.optional(),
});
export type Availability = z.infer<typeof availability>;

/** As far as it lies in the range. `ongoing` is set when it had not ended by the end of that. */
const outage = z.object({
  ...subject,
  from: time,
  to: time,
  ms: count,
  cause: z.string(),
  ongoing: z.boolean(),
});
export type Outage = z.infer<typeof outage>;

/** One message to one receiver, of alerts that fire. `since` is when the first of them began to fail. */
const page = z.object({
  at: time,
  receiver: z.string(),
  kind: z.string(),
  label: z.string(),
  names: z.array(z.string()),
  count,
  since: time,
});
export type Page = z.infer<typeof page>;

/** A planned silence, as far as it was in force in the range. */
const maintenance = z.object({ what: z.string(), reason: z.string(), from: time, to: time });
export type MaintenanceWindow = z.infer<typeof maintenance>;

/** `GET /api/v1/report`. `from` and `to` are narrowed to what is kept. */
export const reportSchema = z.object({
  from: time,
  to: time,
  /** The time in which Watchglass itself observed nothing. */
  gapMs: count,
  /** Worst first. */
  subjects: z.array(availability),
  /** The longest, in order of time, and how many more there were. */
  outages: z.array(outage),
  moreOutages: count,
  pages: z.array(page),
  morePages: count,
  maintenance: z.array(maintenance),
  /** The selector that it was narrowed by. */
  labels: labelMap.optional(),
});
export type Report = z.infer<typeof reportSchema>;

export function worstAvailabilityFirst(a: Availability, b: Availability): number {
  return (
    (a.availability ?? 1) - (b.availability ?? 1) ||
    b.degradedMs - a.degradedMs ||
    b.unobservedMs - a.unobservedMs ||
    compareNames(a.name, b.name)
  );
}

/** By name or label. A report has labels only if it was asked for by one, so the state's stand in. */
export function searchSubjects(subjects: Availability[], query: string, state: State) {
  if (query === "") return subjects;
  const matches = search(query);
  return subjects.filter(({ kind, subject, name, labels }) => {
    const owner = ownerOf(state, { [kind === "etcd" ? "source" : kind]: subject });
    return matches(kind, subject, name, labels ? formatLabels(labels) : labelWords(owner));
  });
}

/** What went unseen for over a tenth of its time is not green, however well it was when seen. */
export function availabilityTone({ upMs, degradedMs, downMs, unobservedMs }: Availability) {
  if (downMs > 0) return "bad";
  if (degradedMs > 0) return "warn";
  return unobservedMs * 10 > upMs + unobservedMs ? "stale" : "ok";
}

/** Rounded down, so that an outage never reads as 100%. */
export function formatAvailability(share: number | null): string {
  return share === null ? "not observed" : `${Math.floor(share * 100_000 + 1e-9) / 1000}%`;
}
