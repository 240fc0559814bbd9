import { Hono } from "hono";
import { openAccessControl } from "./api/access/access-control";
import { HttpError } from "./api/http-error";
import { loadPages } from "./api/pages/load-pages";
import { incidentRoutes } from "./api/routes/incident-routes";
import { recordingRoutes } from "./api/routes/recording-routes";
import { serveHttp } from "./api/serve-http";
import type { Config } from "./config/config";
import { Incidents } from "./queries/incidents/incidents";
import { Queries } from "./queries/queries";
import { Recorder } from "./recorder/recorder";
import type { ServeOptions, Serving } from "./serve";
import { memoryJournal } from "./store/sqlite-journal";

const ID = "opened";

/** Serves one incident file. It has no sources, and writes nothing to disk. */
export async function showIncident(
  file: Buffer,
  server: Config["server"],
  { log, signal, ...options }: Omit<ServeOptions, "lab" | "whyNoLab">,
): Promise<Pick<Serving, "url" | "closed">> {
  const refuse = (): never => {
    throw new HttpError(405, "this server only shows an incident file, and changes nothing");
  };
  const files = {
    ids: () => Promise.resolve([ID]),
    get: () => Promise.resolve(file),
    put: refuse,
    remove: refuse,
  };
  const queries = new Queries(log);
  const incidents = new Incidents(files, queries, refuse);
  async function stopReading(error: unknown): Promise<never> {
    await queries.close();
    throw error;
  }
  await incidents.check(ID).catch(stopReading);
  const pages = options.pages ?? (await loadPages(server.basePath).catch(stopReading));

  // The pages learn from the socket which incident to show.
  const recorder = new Recorder({
    open: () => ({ journal: memoryJournal(), isStillThere: () => true }),
    limits: { retention: 60_000, maxSize: Infinity },
    run: { demo: false, incident: ID },
    contents: () => new Map(),
  });
  const writes = new Hono();
  writes.on(["POST", "PUT", "DELETE"], "*", refuse);
  const routes = [
    writes,
    recordingRoutes(() => incidents.open(ID), "incident"),
    incidentRoutes(incidents, recorder),
  ];
  const access = await openAccessControl({ server }, undefined, log);
  const { url, stopped } = await serveHttp({ access, routes, pages, recorder, log, signal }).catch(
    (error: unknown) => {
      recorder.close();
      return stopReading(error);
    },
  );
  log.info(`Watchglass is at ${url}`);
  return { url, closed: stopped.then(() => queries.close()).then(() => recorder.close()) };
}
