import type { Hono } from "hono";
import { z } from "zod";
import { labelsField } from "@/server/config/owner-schema";
import * as answers from "@/lib/protocol/answers";
import { alertKind, silenceMatches, testResult } from "@/lib/alerts/alert";
import { SILENCE_LIMITS, silenceSchema } from "@/lib/alerts/silence";
import { authorOf } from "../access/caller";
import { duration } from "@/server/config/duration";
import { route, routes } from "../route";
import { selector, words } from "../query";
import type { AlertControls } from "@/server/alerts/controls";
import type { Silences } from "@/server/alerts/silences";

const subject = words(SILENCE_LIMITS.subject);
const author = words(SILENCE_LIMITS.author).optional();

/** Strict, because a misspelt `subject` would otherwise silence a whole kind. */
const silenceDraft = z
  .strictObject({
    kind: alertKind.optional(),
    subject: subject.optional(),
    labels: labelsField
      .refine((all) => Object.keys(all).length > 0, "must not be empty")
      .optional(),
    startsAt: z.iso
      .datetime({
        offset: true,
        error: "must be a time with its zone, such as 2026-03-01T22:00:00Z",
      })
      .optional(),
    duration: duration(1000, "30d"),
    reason: words(SILENCE_LIMITS.reason),
    author,
  })
  .refine(({ kind, subject, labels }) => kind ?? subject ?? labels, {
    path: ["kind"],
    error: "or subject is required: the subject * silences everything",
  });

export function alertRoutes(alerting: AlertControls, silences: Silences): Hono {
  return routes("Alerts", {
    "GET /alerts": route({
      summary: "Alerts, silences and receivers",
      query: z.object({ labels: selector }),
      answer: answers.alertReport,
      handle: ({ query }) => alerting.report(query),
    }),
    "POST /receivers/:id/test": route({
      summary: "Send a receiver a test message",
      answer: testResult,
      handle: ({ id }) => alerting.test(id),
    }),
    "GET /silences/matches": route({
      summary: "What a silence would cover",
      query: z.object({
        kind: alertKind.optional(),
        subject: subject.optional(),
        labels: selector,
      }),
      answer: silenceMatches,
      handle: ({ query }) => alerting.matches(query),
    }),
    "GET /silences": route({
      summary: "Silences",
      answer: answers.listOf("silences", silenceSchema),
      handle: () => ({ silences: silences.list() }),
    }),
    "POST /silences": route({
      summary: "Silence alerts",
      body: silenceDraft,
      answer: silenceSchema,
      status: 201,
      async handle({ c, body: { duration, author, ...about } }) {
        const silence = await silences.add({ ...about, author: authorOf(c, author) }, duration);
        alerting.announce();
        return silence;
      },
    }),
    "POST /silences/:id/end": route({
      summary: "End a silence early",
      body: z.object({ author }).default({}),
      answer: silenceSchema,
      async handle({ c, id, body }) {
        const silence = await silences.end(id, authorOf(c, body.author));
        alerting.announce();
        return c.json(silence);
      },
    }),
  });
}
