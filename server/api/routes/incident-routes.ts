import type { Hono } from "hono";
import * as answers from "@/lib/protocol/answers";
import { INCIDENT_LIMITS } from "@/lib/protocol/incident";
import { mebibytes } from "@/server/util/errors";
import type { Incidents } from "@/server/queries/incidents/incidents";
import type { Reporter } from "@/server/recorder/reporter";
import { route, routes } from "../route";
import { HttpError } from "../http-error";
import { range, words } from "../query";
import { recordingRoutes } from "./recording-routes";

export function incidentRoutes(incidents: Incidents, reporter: Reporter, whyNoLab?: string): Hono {
  async function existing(id: string): Promise<string> {
    if (await incidents.has(id)) return id;
    throw new HttpError(404, `there is no incident "${id}"`);
  }

  async function changing<Result>(work: Promise<Result>): Promise<Result> {
    const result = await work;
    reporter.emit({ type: "incidents.changed" });
    return result;
  }

  const app = routes("Incidents", {
    "GET /incidents": route({
      summary: "Saved, imported and lab incidents",
      answer: answers.incidentsPage,
      handle: async () => ({ ...(await incidents.list()), whyNoLab }),
    }),
    "POST /incidents": route({
      summary: "Import an incident file",
      file: {
        type: "application/gzip",
        maxBytes: INCIDENT_LIMITS.compressedBytes,
        tooLarge: `an incident file may be at most ${mebibytes(INCIDENT_LIMITS.compressedBytes)}`,
      },
      answer: answers.incident,
      status: 201,
      handle: ({ bytes }) => changing(incidents.import(bytes)),
    }),
    "POST /incidents/save": route({
      summary: "Save a range as an incident",
      body: range.safeExtend({ title: words(INCIDENT_LIMITS.titleLength) }),
      answer: answers.incident,
      status: 201,
      handle: ({ body: { title, ...wanted } }) => changing(incidents.save(title, wanted)),
    }),
    "GET /incidents/:id": route({
      summary: "One incident",
      answer: answers.incident,
      handle: async ({ id }) => incidents.describe(await existing(id)),
    }),
    "DELETE /incidents/:id": route({
      summary: "Delete an incident",
      handle: async ({ id }) => changing(incidents.remove(await existing(id))),
    }),
  });
  app.route(
    "/incidents/:id",
    recordingRoutes(async (id) => incidents.open(await existing(id)), "incident"),
  );
  return app;
}
