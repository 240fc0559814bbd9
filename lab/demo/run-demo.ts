import { setMaxListeners } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { z } from "zod";
import { HttpError } from "@/server/api/http-error";
import { loadPages } from "@/server/api/pages/load-pages";
import { listen } from "@/server/api/serve-http";
import type { Config } from "@/server/config/config";
import { parseConfig } from "@/server/config/parse-config";
import { serve, type Serving } from "@/server/serve";
import { messageOf } from "@/server/util/errors";
import { scratchDir } from "@/server/util/folders";
import type { Logger } from "@/server/util/log";
import { scoped } from "@/server/util/signals";
import { ensureBinaries, ensureControllers } from "../install/ensure-binaries";
import { LabUnavailable } from "../install/lab-unavailable";
import type { Watchglass } from "../scenarios/scenario";
import { scenarios } from "../scenarios/scenarios";
import { Teardown } from "../teardown";
import { Lab } from "./lab";
import { sourcesOf, startWorld, type Sources } from "./world";

export interface DemoOptions {
  host: string;
  port: number;
  basePath?: string;
  /** Without one, the history goes in a temporary folder and ends with the demo. */
  dataDir: string | undefined;
  log: Logger;
  signal: AbortSignal;
  /** As for `serve`. */
  pages?: RequestListener;
}

/**
 * Starts real systems, watches them and breaks them in turn. When it settles, they are gone.
 * Where they cannot be had, it serves the lab's recordings instead.
 */
export async function runDemo(options: DemoOptions): Promise<void> {
  try {
    await tidily(options.signal, (teardown) => runLab(options, teardown));
  } catch (error) {
    if (!(error instanceof LabUnavailable)) throw error;
    await tidily(options.signal, (teardown) => showRecordings(options, error.message, teardown));
  }
}

/** An abort is how the demo is meant to end, and is no failure. */
async function tidily(signal: AbortSignal, work: (teardown: Teardown) => Promise<void>) {
  const teardown = new Teardown();
  try {
    await work(teardown);
  } catch (error) {
    if (!signal.aborted || !isAbort(error, signal)) throw error;
  } finally {
    await teardown.run();
  }
}

async function runLab(options: DemoOptions, teardown: Teardown): Promise<void> {
  const { host, port, log, pages } = options;
  const signal = teardown.or(options.signal);
  setMaxListeners(0, signal);
  await checkPort({ host, port }, signal);
  const installing = { progress: (message: string) => log.info(message), signal };
  await ensureBinaries(installing);
  const hasControllers = await ensureControllers(installing);
  log.info("Starting two clusters, a gateway's etcd and the shop's backends");
  const world = await startWorld(hasControllers, teardown, signal).catch((error: unknown) => {
    signal.throwIfAborted();
    throw LabUnavailable.notStarting(messageOf(error));
  });
  const configOf = configurer(options, teardown);
  signal.throwIfAborted();

  const watchglass = async () => asUser(await serving, configOf);
  const lab = new Lab({ world, scenarios, watchglass, log, signal });
  const serving: Promise<Serving> = serve(configOf(sourcesOf(world)), {
    log,
    signal,
    pages,
    lab,
  });
  const { closed } = await serving;
  // The server stops first, so that it does not record the end of the lab as an outage.
  teardown.add(() => lab.ended());
  teardown.add(() => closed);
  await Promise.race([closed, lab.live()]);
}

async function showRecordings(options: DemoOptions, whyNoLab: string, teardown: Teardown) {
  const { log, signal } = options;
  for (const line of whyNoLab.split("\n")) log.warn(line);
  log.warn("The live demo cannot run here, so it opens on the lab's recordings instead");
  const config = configurer(options, teardown)({});
  const { basePath } = config.server;
  const pages = openingOnIncidents(basePath, options.pages ?? (await loadPages(basePath)));
  signal.throwIfAborted();
  const { closed } = await serve(config, { log, signal, pages, whyNoLab });
  await closed;
}

/** Only the bare address leads there: a link to a moment of the Overview has parameters. */
function openingOnIncidents(basePath: string, pages: RequestListener): RequestListener {
  return (request, response) => {
    if (request.url === "/") response.writeHead(302, { location: `${basePath}/incidents` }).end();
    else pages(request, response);
  };
}

function configurer({ host, port, basePath, dataDir }: DemoOptions, teardown: Teardown) {
  const history = { dir: dataDir ?? temporaryHistory(teardown) };
  return (sources: Partial<Sources>) =>
    parseConfig(
      { server: { host, port, basePath }, history, alerts: {}, ...sources },
      { dir: process.cwd() },
    );
}

/** Fails as the server would, without the wait for the lab to start. */
async function checkPort(address: { host: string; port: number }, signal: AbortSignal) {
  const { stopped } = await scoped(signal, (scope) =>
    listen(createServer(), address, scope.signal),
  );
  await stopped;
}

function temporaryHistory(teardown: Teardown): string {
  const { path, remove } = scratchDir("history");
  teardown.add(remove);
  return path;
}

function isAbort(error: unknown, signal: AbortSignal): boolean {
  return error === signal.reason || (error instanceof Error && error.name === "AbortError");
}

const problem = z.object({ status: z.number(), detail: z.string() });

function asUser(serving: Serving, configOf: (sources: Sources) => Config): Watchglass {
  return {
    state: serving.state,
    subscribe: serving.subscribe,
    reload: (sources) => serving.reload(configOf(sources)),
    async api(method, route, body) {
      const init = { method, body: JSON.stringify(body) };
      const response = await fetch(`${serving.url}/api/v1/${route}`, init);
      const answer: unknown = response.status === 204 ? undefined : await response.json();
      if (response.ok) return answer;
      const { status, detail } = problem.parse(answer);
      throw new HttpError(status, detail);
    },
  };
}
