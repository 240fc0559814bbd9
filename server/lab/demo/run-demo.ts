import { setMaxListeners } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { parseConfig } from "../../config/parse-config";
import { listen } from "../../http/listen";
import type { Logger } from "../../log";
import { serve } from "../../serve";
import { scoped } from "../../signals";
import { ensureBinaries } from "../install/ensure-binaries";
import { scratchDir } from "../scratch-dir";
import { Teardown } from "../teardown";
import { activities } from "./activity";
import { faultCycle } from "./fault-cycle";
import { sourcesOf, startWorld } from "./world";

export interface DemoOptions {
  host: string;
  port: number;
  /** Without one, the history goes in a temporary folder and ends with the demo. */
  dataDir: string | undefined;
  log: Logger;
  signal: AbortSignal;
  /** As for `serve`. */
  pages?: RequestListener;
}

/** Starts real systems, watches them and breaks them in turn. When it settles, they are gone. */
export async function runDemo(options: DemoOptions): Promise<void> {
  const teardown = new Teardown();
  try {
    await run(options, teardown);
  } catch (error) {
    if (!options.signal.aborted || !isAbort(error, options.signal)) throw error;
  } finally {
    await teardown.run();
  }
}

async function run(options: DemoOptions, teardown: Teardown): Promise<void> {
  const { host, port, log, pages } = options;
  const signal = teardown.or(options.signal);
  setMaxListeners(0, signal);
  await checkPort({ host, port }, signal);
  await ensureBinaries({ progress: (message) => log.info(message), signal });

  log.info("Starting etcd, two API servers and the shop's backends");
  const world = await startWorld(teardown, signal);
  const history = { dir: options.dataDir ?? temporaryHistory(teardown) };
  const data = { server: { host, port }, history, ...sourcesOf(world) };
  const config = parseConfig(data, { dir: process.cwd() });
  signal.throwIfAborted();

  const { closed } = await serve(config, { log, signal, pages, demo: true });
  // The server stops first, so that it does not record the end of the lab as an outage.
  teardown.add(() => closed);
  await Promise.race([closed, faultCycle(world, log, signal), ...activities(world, signal)]);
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
