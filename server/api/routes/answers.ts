import { z } from "zod";
import {
  alertSchema,
  alertStates,
  heldBack,
  receiverTypes,
  type AlertReport,
} from "@/lib/alerts/alert";
import { silenceSchema } from "@/lib/alerts/silence";
import { eventSchema } from "@/lib/core/events";
import type { Health } from "@/lib/core/health";
import { problemTones } from "@/lib/core/problems";
import { tones } from "@/lib/model/assessment";
import { count, summary, time } from "@/lib/model/fields";
import type { Place } from "@/lib/model/place";
import { incidentHead, type Incident, type IncidentsPage } from "@/lib/protocol/incident";
import { faultActions, paces, scenarioIds } from "@/lib/protocol/lab";
import type { EventsPage, ObjectsPage, SeriesPage } from "@/lib/protocol/socket";
import { laneKinds } from "@/lib/timeline/timeline";

// The answers that the server only writes, and so has no other schema for.

const text = z.string();
const epochMs = z.number().describe("Milliseconds since 1970");
const interval = z.object({ from: epochMs, to: epochMs });
const tone = z.enum(tones);
const reading = z.object({ tone, label: text });
const place = z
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
  keptFrom: count.optional(),
  recordingStopped: text.optional(),
}) satisfies z.ZodType<EventsPage>;

export const objectsPage = z.object({
  objects: z.array(z.object({ key: text, revision: text, summary: summary.optional() })),
  total: count,
  cursor: text.optional(),
  seq: count,
}) satisfies z.ZodType<ObjectsPage>;

export const seriesPage = z.object({
  points: z.array(
    z.object({ at: epochMs, count, mean: z.number(), max: z.number(), ms: count.optional() }),
  ),
}) satisfies z.ZodType<SeriesPage>;

export const incident = incidentHead.extend({
  id: text,
  origin: z.enum(["saved", "imported", "lab"]),
}) satisfies z.ZodType<Incident>;

export const incidentsPage = z.object({
  incidents: z.array(incident),
  unreadable: z.array(z.object({ id: text, error: text })),
  whyNoLab: text.optional(),
}) satisfies z.ZodType<IncidentsPage>;

export const alertReport = z.object({
  enabled: z.boolean(),
  counts: z.record(z.enum(alertStates), count),
  heldBack: count,
  alerts: z.array(
    alertSchema.extend({
      state: z.enum(alertStates),
      silence: text.optional(),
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

const figure = z.object({ value: z.number().optional(), text, tone });

export const labScenario = z.object({
  id: z.enum(scenarioIds),
  status: z.enum(["idle", "running", "done", "failed"]),
  title: text,
  summary: text,
  steps: z.array(z.object({ title: text, doing: text, lookAt: text, why: text })),
  run: z
    .object({
      status: z.enum(["running", "done", "failed", "stopped"]),
      phase: text.optional(),
      pace: z.enum(paces),
      startedAt: time,
      endedAt: time.optional(),
      error: text.optional(),
      comparisons: z.array(z.object({ id: text, question: text, naive: figure, ours: figure })),
      incident: text.optional(),
    })
    .optional(),
});

export const labState = z.object({
  scenarios: z.array(labScenario),
  targets: z.array(
    z.object({
      id: text,
      group: text,
      name: text,
      condition: z.object({ label: text, isBroken: z.boolean() }),
      actions: z.array(z.object({ action: z.enum(faultActions), isPossible: z.boolean() })),
    }),
  ),
  background: z.enum(["on", "paused", "off"]),
});
