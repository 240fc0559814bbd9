import { setMaxListeners } from "node:events";
import type { RequestListener } from "node:http";
import { ownersOf } from "./config/owner-schema";
import type { State } from "@/lib/core/state";
import { createAlerts } from "./alerts/alerting";
import { openAccessControl } from "./api/access/access-control";
import { metricsRoute } from "./api/metrics/metrics-route";
import { loadPages } from "./api/pages/load-pages";
import { alertRoutes } from "./api/routes/alert-routes";
import { cardRoutes } from "./api/routes/card-routes";
import { incidentRoutes } from "./api/routes/incident-routes";
import { labRoutes, type LabControls } from "./api/routes/lab-routes";
import { noteRoutes } from "./api/routes/note-routes";
import { recordingRoutes } from "./api/routes/recording-routes";
import { waitRoutes } from "./api/routes/wait-routes";
import { serveHttp } from "./api/serve-http";
import type { Config } from "./config/config";
import { logTrouble } from "./recorder/log-trouble";
import { Incidents, labRecordings } from "./queries/incidents/incidents";
import { Queries } from "./queries/queries";
import { ownReader } from "./recorder/own-reader";
import { Recorder, type BatchListener } from "./recorder/recorder";
import { createSources } from "./sources/create-sources";
import { Watches } from "./sources/watches";
import { localRecords } from "./store/local-records";
import { openJournal } from "./store/open-journal";
import type { Logger } from "./util/log";
import { onAbort } from "./util/signals";

export interface ServeOptions {
  log: Logger;
  signal: AbortSignal;
  /** What the demo adds. */
  lab?: LabControls;
  /** Why a demo has no lab. The dashboard says so. */
  whyNoLab?: string;
  /** Answers what is neither the API nor the socket. The built Next.js app, unless given. */
  pages?: RequestListener;
}

export interface Serving {
  url: string;
  /** Resolves after the signal has aborted, once everything is recorded and released. */
  closed: Promise<void>;
  state: () => State;
  subscribe: (listener: BatchListener) => () => void;
  /** Makes the sources, alerts and history limits those of a new config. The rest of it is not read. */
  reload: (config: Config) => Promise<void>;
  /** Says that a new config was not usable. */
  rejectConfig: (problems: string[]) => void;
}

/** Wires the whole server together. It resolves once it listens, whatever state the sources are in. */
export async function serve(config: Config, options: ServeOptions): Promise<Serving> {
  const { log, lab } = options;
  const pages = options.pages ?? (await loadPages(config.server.basePath));
  const watches: Watches = new Watches((id) => recorder.handOver(id));
  const recorder = new Recorder({
    open: (how) => openJournal(config.history.dir, how),
    limits: config.history,
    run: { demo: lab !== undefined },
    contents: () => watches.contents(),
    listener: (events) => events.forEach((event) => logTrouble(log, event)),
  });

  const running = new AbortController();
  const { signal } = running;
  setMaxListeners(0, signal);
  onAbort(options.signal, () => running.abort());

  const sources = createSources({ recorder, watches, log, signal });
  const queries = new Queries(log);
  // The watches' caches run ahead of the committed state, and are level with it as a batch ends.
  const own = () =>
    recorder.whenCommitted().then(() => ownReader(recorder, queries, (id) => watches.cacheOf(id)));
  const records = localRecords(config.history.dir, recorder.journal, log);
  const incidents = new Incidents(records.incidents, queries, own, labRecordings());
  const alerts = await createAlerts({ records, recorder, log, signal });
  const routes = [
    recordingRoutes(own),
    cardRoutes(own),
    noteRoutes(records.notes, recorder, incidents),
    incidentRoutes(incidents, recorder, options.whyNoLab),
    waitRoutes(sources.waits, recorder),
    alertRoutes(alerts.alerting, alerts.silences),
    labRoutes(lab),
  ];
  const { url, stopped } = await serveHttp({
    access: await openAccessControl(config, records, log),
    routes,
    metrics: metricsRoute(recorder, alerts.stats, signal),
    sites: () => sources.sites,
    pages,
    recorder,
    lab,
    log,
    signal,
  }).catch(async (error: unknown) => {
    running.abort();
    await queries.close();
    recorder.close();
    throw error;
  });
  tellOwners(config, recorder);
  await sources.apply(config);
  alerts.apply(config, url);
  log.info(`Watchglass is at ${url}`);

  return {
    url,
    closed: stopped
      .then(() => Promise.all([sources.stopped(), alerts.stopped(), queries.close()]))
      .then(() => recorder.close()),
    state: () => recorder.committed(),
    subscribe: (listener) => recorder.subscribe(listener),
    async reload(next) {
      recorder.journal.retention.limits = next.history;
      tellOwners(next, recorder);
      alerts.apply(next, url);
      const changes = await sources.apply(next);
      if (!signal.aborted) recorder.emit({ type: "config.reloaded", ...changes });
    },
    rejectConfig: (problems) => recorder.emit({ type: "config.rejected", problems }),
  };
}

function tellOwners(config: Config, recorder: Recorder): void {
  const owners = ownersOf(config);
  const { owners: told = { sources: {}, clusters: {} } } = recorder.current().run;
  if (JSON.stringify(owners) !== JSON.stringify(told))
    recorder.emit({ type: "config.owners", ...owners });
}
