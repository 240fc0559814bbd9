import { existsSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { join } from "node:path";
import { packageRoot } from "../package-root";

/** Loads the built Next.js app. */
export async function loadPages(_basePath: string): Promise<RequestListener> {
  const dir = packageRoot();
  if (!existsSync(join(dir, ".next", "BUILD_ID"))) {
    throw new Error("the pages are not built: run `npm run build`");
  }
  process.env.NEXT_TELEMETRY_DISABLED = "1";
  const { default: next } = await import("next");
  // Next answers upgrades on whatever server it is given, and would close our websockets.
  const app = next({ dir, dev: false, quiet: true, httpServer: createServer() });
  // Even when quiet, Next prints a line as it starts, and standard output is our JSON log.
  const { log } = console;
  console.log = () => undefined;
  await app.prepare().finally(() => (console.log = log));
  const handle = app.getRequestHandler();
  return (request, response) => void handle(request, response);
}
