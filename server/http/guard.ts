import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";

/**
 * Without sign-in, a page on any site could reach a server on loopback by pointing its own name at
 * 127.0.0.1. Its requests then carry that name, so only addresses and `localhost` are served.
 */
export function hostRefusal({ host }: IncomingHttpHeaders): string | undefined {
  if (host === undefined) return undefined;
  const name = URL.parse(`http://${host}`)?.hostname.replace(/^\[|\]$/g, "") ?? "";
  if (isIP(name) || name === "localhost" || name.endsWith(".localhost")) return undefined;
  return `Watchglass is not served as "${host}". To serve it under a name, set auth.mode in the config.`;
}

/** Websockets are not bound by the same-origin rule. A script sends no Origin, and passes. */
export function originRefusal(headers: IncomingHttpHeaders): string | undefined {
  const { origin, host, "x-forwarded-host": forwarded } = headers;
  if (origin === undefined) return undefined;
  const from = URL.parse(origin)?.host;
  if (from && (from === host || from === forwarded)) return undefined;
  return `A page from ${origin} may not use this server.`;
}
