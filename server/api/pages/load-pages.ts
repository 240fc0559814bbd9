import { createServer, get, type IncomingMessage, type RequestListener } from "node:http";
import { join } from "node:path";
import { duplexPair } from "node:stream";
import { finished } from "node:stream/promises";
import { serveAssets } from "./serve-assets";
import { stagePages } from "./stage-pages";

/** Loads the built Next.js app. Its listener takes addresses below the base path. */
export async function loadPages(basePath: string): Promise<RequestListener> {
  const dir = stagePages(basePath);
  process.env.NEXT_TELEMETRY_DISABLED = "1";
  const { default: next } = await import("next");
  // Next answers upgrades on whatever server it is given, and would close our websockets.
  const app = next({ dir, dev: false, httpServer: createServer() });
  // Next prints a line as it starts, and standard output is our JSON log.
  const { log } = console;
  console.log = () => undefined;
  await app.prepare().finally(() => (console.log = log));
  const handle = app.getRequestHandler();
  const render: RequestListener = (request, response) => {
    // A page must be rendered for the address that the browser has, or the two would disagree.
    request.url = basePath + (request.url ?? "/").replace(/^\/(?=\?|$)/, basePath ? "" : "/");
    void handle(request, response);
  };
  await rehearse(render);
  return serveAssets(join(dir, ".next", "static"), render);
}

/**
 * Next loads most of its code for its first page, which takes about half a second. That is better
 * spent before any probe is due than when the first visitor comes.
 */
async function rehearse(render: RequestListener): Promise<void> {
  const [client, server] = duplexPair();
  createServer(render).emit("connection", server);
  const page = await new Promise<IncomingMessage>((resolve, reject) => {
    get({ createConnection: () => client }, resolve).on("error", reject);
  });
  await finished(page.resume());
}
