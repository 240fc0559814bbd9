import { setMaxListeners } from "node:events";
import type { RequestListener } from "node:http";
import type { State } from "@/lib/core/state";
import { alertControls } from "./alerts/controls";
import { openAlertRecords } from "./alerts/paging";
import { openAccessControl } from "./api/access/access-control";
import { RecentWrites } from "./api/idempotency";
import { metricsRoute } from "./api/metrics/metrics-route";
import { loadPages } from "./api/pages/load-pages";
import { alertRoutes } from "./api/routes/alert-routes";
import { cardRoutes } from "./api/routes/card-routes";
import { incidentRoutes } from "./api/routes/incident-routes";
import { labRoutes, type LabControls } from "./api/routes/lab-routes";
import { noteRoutes } from "./api/routes/note-routes";
import { recordingRoutes } from "./api/routes/recording-routes";
import { replicaRoutes } from "./api/routes/replica-routes";
import { waitRoutes, type WaitControls } from "./api/routes/wait-routes";
import { serveHttp } from "./api/serve-http";
import type { Config } from "./config/config";
import { Observing } from "./observing";
import { logTrouble } from "./recorder/log-trouble";
import { Incidents, labRecordings } from "./queries/incidents/incidents";
import { Queries } from "./queries/queries";
import { ownReader } from "./recorder/own-reader";
import type { BatchListener } from "./recorder/recorder";
import { soleMember, type Membership, type MembershipOptions } from "./replicas/membership";
import type { WaitRequest } from "./sources/waits/server-waits";
import { Watches } from "./sources/watches";
import { Refusal } from "./util/errors";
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
export async function serve(initial: Config, options: ServeOptions): Promise<Serving> {
  const { log, lab } = options;
  const pages = options.pages ?? (await loadPages(initial.server.basePath));
  const running = new AbortController();
  const { signal } = running;
  setMaxListeners(0, signal);
  onAbort(options.signal, () => running.abort());

  const watches: Watches = new Watches((id) => recorder.handOver(id));
  const membership = await join({
    config: initial,
    run: { demo: lab !== undefined },
    contents: () => watches.contents(),
    listener: (events) => events.forEach((event) => logTrouble(log, event)),
    log,
    signal,
  });
  const { recorder, records } = membership;
  const isShared = initial.history.postgres !== undefined;
  let config = initial;
  let rejected: string[] | undefined;
  let observing: Observing | undefined;

  /** Work that is done where the observing is, whichever replica is asked for it. */
  function onLeader<Input, Answer>(
    name: string,
    work: (leader: Observing, input: Input) => Answer | Promise<Answer>,
  ) {
    return membership.onLeader(name, (input: Input) => {
      if (!observing) throw new Refusal("unavailable", "the leader is changing: try again");
      return work(observing, input);
    });
  }

  const queries = new Queries(log);
  // The watches' caches run ahead of the committed state, and are level with it as a batch ends.
  const cacheOf = (id: string) => (recorder.isLevel() ? watches.cacheOf(id) : undefined);
  const own = () => recorder.whenCommitted().then(() => ownReader(recorder, queries, cacheOf));
  const incidents = new Incidents(records.incidents, queries, own, labRecordings());
  recorder.subscribe((events) => {
    if (isShared && events.some(({ type }) => type === "notes.changed")) incidents.forgetOpened();
  });
  const alertRecords = await openAlertRecords(records, recorder);
  const waits: WaitControls = {
    start: onLeader("start a wait", (leader, request: WaitRequest) => leader.startWait(request)),
    cancel: onLeader("cancel a wait", (leader, id: string) => leader.cancelWait(id)),
  };
  const alerts = alertControls((name, work) =>
    onLeader(name, (leader, input) => work(leader.paging.alerting, input)),
  );
  const routes = [
    recordingRoutes(own),
    cardRoutes(own),
    noteRoutes(records.notes, recorder, incidents),
    incidentRoutes(incidents, recorder, options.whyNoLab),
    waitRoutes(waits, recorder),
    alertRoutes(alerts, alertRecords.silences),
    replicaRoutes(membership, isShared),
    labRoutes(lab),
  ];
  const close = () => membership.close(queries.close());
  const { url, port, stopped } = await serveHttp({
    access: await openAccessControl(config, records, log),
    routes,
    metrics: metricsRoute(recorder, () => observing?.paging.alerting.stats(), signal),
    sites: () => observing?.sources.sites,
    recentWrites: await RecentWrites.open(records),
    replica: isShared ? membership : undefined,
    pages,
    recorder,
    lab,
    log,
    signal,
  }).catch(async (error: unknown) => {
    running.abort();
    await close();
    throw error;
  });

  await membership.start(port, async (term) => {
    observing = new Observing(config, { recorder, watches, alertRecords, url, log }, term);
    if (rejected) recorder.emit({ type: "config.rejected", problems: rejected });
    await observing.stopped();
    observing = undefined;
  });
  await observing?.started;
  log.info(`Watchglass is at ${url}`);

  return {
    url,
    closed: stopped.then(close),
    state: () => recorder.committed(),
    subscribe: (listener) => recorder.subscribe(listener),
    async reload(next) {
      [config, rejected] = [next, undefined];
      recorder.journal.retention.limits = next.history;
      await observing?.reload(next);
    },
    rejectConfig(problems) {
      rejected = problems;
      if (observing) recorder.emit({ type: "config.rejected", problems });
      else log.error({ problems }, "config rejected; the one before it would run if this led");
    },
  };
}

/** One process has no use for PostgreSQL's client, and does not load it. */
async function join(options: MembershipOptions): Promise<Membership> {
  const { postgres } = options.config.history;
  if (postgres === undefined) return soleMember(options);
  return (await import("./replicas/replica")).Replica.open(postgres, options);
}
