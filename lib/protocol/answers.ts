import { z } from "zod";
import {
  alertSchema,
  alertStates,
  heldBack,
  receiverTypes,
  type AlertReport,
} from "../alerts/alert";
import { silenceSchema } from "../alerts/silence";
import { eventSchema } from "../core/events";
import type { Health } from "../core/health";
import { problemTones } from "../core/problems";
import { tones } from "../model/assessment";
import { count, summary, time } from "../model/fields";
import type { Place } from "../model/place";
import { incidentHead } from "./incident";
import { laneKinds } from "../timeline/timeline";

// The answers of the HTTP API. Nothing parses them in the browser, which imports only their types.

const text = z.string();
const epochMs = z.number().describe("Milliseconds since 1970");
const interval = z.object({ from: epochMs, to: epochMs });
const tone = z.enum(tones);
const reading = z.object({ tone, label: text });
export const place = z
  .record(text, text)
  .describe("A view of the dashboard, and its URL's parameters") as z.ZodType as z.ZodType<Place>;

export const listOf = <Name extends string, Item extends z.ZodType>(name: Name, item: Item) =>
  z.object({ [name]: z.array(item) } as Record<Name, z.ZodArray<Item>>);

export const extent = z.object({ from: time, to: time });

export const health = z.object({
  at: time,
  tone: z.enum([...problemTones, "ok"]),
  headline: text,
  covers: z.array(text),
  problems: z.array(
    z.object({
      ...{ id: text, kind: text, subject: text, tone: z.enum(problemTones), status: text },
      ...{ title: text, several: text, detail: text, since: time, labels: z.record(text, text) },
      explainedBy: text.optional(),
      partOf: text.optional(),
      redundant: z.boolean(),
      objects: z.array(z.object({ source: text, key: text })).readonly(),
      affects: z.array(
        z.object({
          upstream: text,
          name: text,
          routes: z.array(text).readonly(),
          routeCount: count,
        }),
      ),
      place,
    }),
  ),
  unchecked: z.array(z.object({ what: text, why: text, fix: text })),
  lastKnown: z.object({ at: time, tone, headline: text }).optional(),
}) satisfies z.ZodType<Health>;

export const eventsPage = z.object({
  events: z.array(eventSchema),
  /** Set when events after `after` are no longer kept: the `seq` of the oldest that is. */
  keptFrom: count.optional(),
  /** Set, to the reason, while newer events exist that are not being recorded. */
  recordingStopped: text.optional(),
});
export type EventsPage = z.infer<typeof eventsPage>;

/** In key order. */
export const objectsPage = z.object({
  objects: z.array(z.object({ key: text, revision: text, summary: summary.optional() })),
  total: count,
  cursor: text.optional(),
  /** The page holds every change up to this one. */
  seq: count,
});
export type ObjectsPage = z.infer<typeof objectsPage>;
export type WatchedObject = ObjectsPage["objects"][number];

export const seriesPage = z.object({
  points: z.array(
    z.object({ at: epochMs, count, mean: z.number(), max: z.number(), ms: count.optional() }),
  ),
});
export type SeriesPage = z.infer<typeof seriesPage>;

/**
 * A `saved` incident follows this server's notes in its range. An `imported` one never changes.
 * A `lab` one ships with Watchglass, and cannot be deleted either.
 */
export const incident = incidentHead.extend({
  id: text,
  origin: z.enum(["saved", "imported", "lab"]),
});
export type Incident = z.infer<typeof incident>;

export const incidentsPage = z.object({
  /** The user's own newest first, and then the lab's. */
  incidents: z.array(incident),
  /** Files in the folder that could not be read. */
  unreadable: z.array(z.object({ id: text, error: text })),
  /** Set by a demo that could not start its lab: the reason in a line, then details and advice. */
  whyNoLab: text.optional(),
});
export type IncidentsPage = z.infer<typeof incidentsPage>;

export const alertReport = z.object({
  enabled: z.boolean(),
  counts: z.record(z.enum(alertStates), count),
  heldBack: count,
  alerts: z.array(
    alertSchema.extend({
      state: z.enum(alertStates),
      silence: text.optional(),
      unrouted: z.boolean().optional(),
      heldBack: z.object({ from: z.array(heldBack), fromAll: z.boolean() }).optional(),
    }),
  ),
  silences: z.array(silenceSchema),
  receivers: z.array(
    z.object({
      name: text,
      type: z.enum([...receiverTypes, "heartbeat"]),
      sent: count,
      failed: count,
      queued: count,
      dropped: count,
      deliveredAt: time.optional(),
      failure: z.object({ since: time, error: text, retryAt: time }).optional(),
      retrying: z.boolean(),
    }),
  ),
  unsaved: text.optional(),
  elsewhere: count.optional(),
}) satisfies z.ZodType<AlertReport>;

export const cardTimeline = interval.extend({
  kept: interval,
  bucketMs: count,
  gaps: z.array(interval),
  lanes: z.array(
    z.object({
      id: text,
      kind: z.enum(laneKinds),
      name: text,
      spans: z.array(interval.extend({ reading })),
      ticks: z.array(z.object({ at: epochMs, count, mark: text, label: text })),
      last: reading.optional(),
      heading: text.optional(),
      folded: count.optional(),
      nodes: count.optional(),
      parent: text.optional(),
    }),
  ),
});

export const timeline = cardTimeline.extend({
  seq: count,
  entries: z.array(
    z.object({
      id: text,
      at: epochMs,
      to: epochMs.optional(),
      kind: z.enum(laneKinds).optional(),
      lane: text.optional(),
      count: count.optional(),
      mark: text,
      subject: text,
      happened: text,
      detail: text.optional(),
      place: place.optional(),
      event: eventSchema.optional(),
    }),
  ),
  unsearched: count,
  suggestions: z.array(
    interval.extend({
      id: text,
      title: text,
      tone,
      ongoing: z.boolean(),
      steps: z.array(z.object({ at: epochMs, mark: text, text })),
      coincidence: text.optional(),
    }),
  ),
  moreSuggestions: count,
});
