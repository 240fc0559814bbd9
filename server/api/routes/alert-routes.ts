import { Hono } from "hono";
import { z } from "zod";
import { alertKind } from "@/lib/alerts/alert";
import { SILENCE_LIMITS } from "@/lib/alerts/silence";
import { authorOf } from "../access/grant";
import { duration } from "@/server/config/duration";
import { readJson } from "../body";
import { words } from "../query";
import type { Alerting } from "@/server/alerts/alerting";
import type { Silences } from "@/server/alerts/silences";

const author = words(SILENCE_LIMITS.author).optional();

/** Strict, because a misspelt `subject` would otherwise silence a whole kind. */
export const silenceDraft = z
  .strictObject({
    kind: alertKind.optional(),
    subject: words(SILENCE_LIMITS.subject).optional(),
    duration: duration(1000, "30d"),
    reason: words(SILENCE_LIMITS.reason),
    author,
  })
  .refine(({ kind, subject }) => kind ?? subject, {
    path: ["kind"],
    error: "or subject is required: the subject * silences everything",
  });

export const silenceEnding = z.object({ author }).default({});

export function alertRoutes(alerting: Alerting, silences: Silences): Hono {
  const app = new Hono();
  app.get("/alerts", (c) => c.json(alerting.report()));
  app.get("/silences", (c) => c.json({ silences: silences.list() }));
  app.post("/silences", async (c) => {
    const { duration, author, ...about } = await readJson(c, silenceDraft);
    const silence = await silences.add({ ...about, author: authorOf(c, author) }, duration);
    alerting.announce();
    return c.json(silence, 201);
  });
  app.post("/silences/:id/end", async (c) => {
    const { author } = await readJson(c, silenceEnding);
    const silence = await silences.end(c.req.param("id"), authorOf(c, author));
    alerting.announce();
    return c.json(silence);
  });
  return app;
}
