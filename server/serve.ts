import { setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type RequestListener } from "node:http";
import type { Config } from "./config/config";
import { createApi } from "./http/create-api";
import { createRouter } from "./http/create-router";
import { hostRefusal, originRefusal } from "./http/guard";
import { listen } from "./http/listen";
import { loadPages } from "./http/load-pages";
import { openSqliteJournal } from "./journal/sqlite-journal";
import type { Logger } from "./log";
import { logTrouble } from "./log-trouble";
import { Observer } from "./observer/observer";
import { Recorder } from "./recorder/recorder";
import { runCluster } from "./sources/run-cluster";
import { runEtcd } from "./sources/run-etcd";
import { Watches } from "./sources/watches";
import { attachStream } from "./stream/attach-stream";
import { Prober } from "./upstreams/prober";
import { staticUpstreams } from "./upstreams/static-upstreams";

export interface ServeOptions {
  log: Logger;
  signal: AbortSignal;
  demo?: boolean;
  /** Answers what is neither the API nor the socket. The built Next.js app, unless given. */
  pages?: RequestListener;
}

export interface Serving {
  url: string;
  /** Resolves after the signal has aborted, once everything is recorded and released. */
  closed: Promise<void>;
}

/** Wires the whole server together. It resolves once it listens, whatever state the sources are in. */
export async function serve(config: Config, options: ServeOptions): Promise<Serving> {
  const { log, signal, demo = false } = options;
  const pages = options.pages ?? (await loadPages());
  const journal = openSqliteJournal(config.history.dir);
  const http = createServer();
  const { url, stopped } = await listen(http, config.server, signal).catch((error: unknown) => {
    journal.close();
    throw error;
  });

  // Every source listens for the one abort.
  setMaxListeners(0, signal);
  const recorder = new Recorder(journal, { demo });
  recorder.subscribe((events) => events.forEach((event) => logTrouble(log, event)));
  const watches = new Watches();

  const api = createApi({ recorder, cacheOf: (id) => watches.cacheOf(id), log });
  const refusal = ({ headers }: IncomingMessage) =>
    config.auth ? undefined : hostRefusal(headers);
  http.on("request", createRouter({ api, pages, refusal }));
  attachStream(http, {
    recorder,
    refusal: (request) => refusal(request) ?? originRefusal(request.headers),
    log,
    signal,
  });

  const observer = new Observer(recorder, signal);
  const prober = new Prober({ reporter: recorder, observer, signal });
  const state = () => recorder.folded();
  const context = { reporter: recorder, state, observer, prober, watches, apis: new Map(), signal };
  prober.reconcile("static", staticUpstreams(config.upstreams));
  const sources = [
    ...config.etcd.map((source) => runEtcd(source, context)),
    ...config.clusters.map((cluster) => runCluster(cluster, context)),
  ];

  log.info(`Watchglass is at ${url}`);
  return { url, closed: Promise.all([stopped, ...sources]).then(() => recorder.close()) };
}
