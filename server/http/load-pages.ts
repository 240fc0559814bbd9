import { createServer, type RequestListener } from "node:http";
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
  return (request, response) => {
    // A page must be rendered for the address that the browser has, or the two would disagree.
    request.url = basePath + (request.url ?? "/").replace(/^\/(?=\?|$)/, basePath ? "" : "/");
    void handle(request, response);
  };
}
