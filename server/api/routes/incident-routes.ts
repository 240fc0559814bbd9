import { Hono, type Context } from "hono";
import { INCIDENT_LIMITS } from "@/lib/protocol/incident";
import { mebibytes } from "@/server/util/errors";
import type { Incidents } from "@/server/queries/incidents/incidents";
import type { Reporter } from "@/server/recorder/reporter";
import { readBody, readJson } from "../body";
import { HttpError } from "../http-error";
import { range, words } from "../query";
import { recordingRoutes } from "./recording-routes";

export const incidentToSave = range.safeExtend({ title: words(INCIDENT_LIMITS.titleLength) });

export function incidentRoutes(incidents: Incidents, reporter: Reporter, whyNoLab?: string): Hono {
  async function idOf(c: Context): Promise<string> {
    const id = c.req.param("id") ?? "";
    if (await incidents.has(id)) return id;
    throw new HttpError(404, `there is no incident "${id}"`);
  }

  function changed(answer: Response): Response {
    reporter.emit({ type: "incidents.changed" });
    return answer;
  }

  const app = new Hono();
  app
    .get("/incidents", async (c) => c.json({ ...(await incidents.list()), whyNoLab }))
    .post("/incidents", async (c) => {
      const limit = INCIDENT_LIMITS.compressedBytes;
      const file = await readBody(c, limit, `an incident file may be at most ${mebibytes(limit)}`);
      return changed(c.json(await incidents.import(file), 201));
    })
    .post("/incidents/save", async (c) => {
      const { title, ...wanted } = await readJson(c, incidentToSave);
      return changed(c.json(await incidents.save(title, wanted), 201));
    })
    .get("/incidents/:id", async (c) => c.json(await incidents.describe(await idOf(c))))
    .delete("/incidents/:id", async (c) => {
      await incidents.remove(await idOf(c));
      return changed(c.body(null, 204));
    })
    .route(
      "/incidents/:id",
      recordingRoutes(async (c) => incidents.open(await idOf(c))),
    );
  return app;
}
