import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Hono } from "hono";

const PREFIX = "/_next/static/";

/**
 * Serves a build's scripts, styles and fonts, compressed once, and passes all else on. Next would
 * compress a megabyte again for each visitor, on the event loop that the probes need.
 */
export function serveAssets(folder: string, others: RequestListener): RequestListener {
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const file = join(folder, name);
    if (/\.(js|css)$/.test(name)) writeFileSync(`${file}.gz`, gzipSync(readFileSync(file)));
  }

  const app = new Hono<{ Bindings: HttpBindings }>();
  app.use(
    serveStatic({
      root: folder,
      precompressed: true,
      rewriteRequestPath: (path) => path.slice(PREFIX.length),
      onFound(_, c) {
        // Each name holds a hash of its file.
        c.header("cache-control", "public, max-age=31536000, immutable");
        c.header("vary", "accept-encoding");
      },
    }),
  );
  app.notFound(({ env }) => {
    others(env.incoming, env.outgoing);
    return RESPONSE_ALREADY_SENT;
  });
  const assets = getRequestListener(app.fetch, { overrideGlobalObjects: false });

  return (request, response) => {
    if (request.url?.startsWith(PREFIX)) void assets(request, response);
    else others(request, response);
  };
}
