import { readdirSync, readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { parseAccept } from "hono/utils/accept";
import { getMimeType } from "hono/utils/mime";

const PREFIX = "/_next/static/";

interface Asset {
  type: string;
  plain: Buffer;
  /** Fonts are compressed already. */
  gzipped?: Buffer;
}

/**
 * Serves a build's scripts, styles and fonts from memory, and passes all else on. Next would read
 * and compress a megabyte again for each visitor, on the event loop that the probes need.
 */
export function serveAssets(folder: string, others: RequestListener): RequestListener {
  const assets = new Map<string, Asset>();
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const file = join(entry.parentPath, entry.name);
    if (entry.isFile()) assets.set(PREFIX + relative(folder, file), readAsset(file));
  }

  return (request, response) => {
    const asset = assets.get(request.url ?? "");
    if (!asset) {
      others(request, response);
      return;
    }
    const gzipped = takesGzip(request.headers["accept-encoding"]) ? asset.gzipped : undefined;
    const body = gzipped ?? asset.plain;
    response.writeHead(200, {
      "content-type": asset.type,
      "content-length": body.length,
      // Each name holds a hash of its file.
      "cache-control": "public, max-age=31536000, immutable",
      vary: "accept-encoding",
      ...(gzipped && { "content-encoding": "gzip" }),
    });
    response.end(body);
  };
}

function readAsset(file: string): Asset {
  const type = getMimeType(file) ?? "application/octet-stream";
  const plain = readFileSync(file);
  return { type, plain, gzipped: type.startsWith("text/") ? gzipSync(plain) : undefined };
}

function takesGzip(header = ""): boolean {
  return parseAccept(header).some(({ type, q }) => type === "gzip" && q > 0);
}
