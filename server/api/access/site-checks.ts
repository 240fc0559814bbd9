import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import type { Config } from "@/server/config/config";
import { isLoopback } from "@/server/util/address";
import { HttpError } from "../http-error";

type Server = Config["server"];

/** A server that was opened to the network, and told none of its names, answers to any. */
export function takesAnyName({ host, allowedHosts, publicUrl }: Server): boolean {
  const isTold = allowedHosts.length > 0 || publicUrl !== undefined;
  return allowedHosts.includes("*") || (!isLoopback(host) && !isTold);
}

/**
 * Without sign-in, a page on any site could reach the server by pointing its own name at the
 * server's address. Its requests then carry that name, so only names that we know are served.
 */
export function checkHost({ host }: IncomingHttpHeaders, server: Server): void {
  if (host === undefined) return;
  const name = URL.parse(`http://${host}`)?.hostname.replace(/^\[|\]$/g, "") ?? "";
  const own = [server.host, URL.parse(server.publicUrl ?? "")?.hostname, ...server.allowedHosts];
  if (isIP(name) || name === "localhost" || name.endsWith(".localhost") || own.includes(name))
    return;
  if (takesAnyName(server)) return;
  throw new HttpError(
    403,
    `Watchglass is not served as "${host}". To serve it under that name, list it in server.allowedHosts.`,
  );
}

/** Websockets and plain posts are not bound by the same-origin rule. A script sends no Origin. */
export function checkOrigin(headers: IncomingHttpHeaders, { publicUrl }: Server): void {
  const { origin, host, "x-forwarded-host": forwarded } = headers;
  if (origin === undefined) return;
  const from = URL.parse(origin);
  const hosts = [host, String(forwarded ?? "").split(",")[0]];
  if (
    from?.host &&
    (hosts.includes(from.host) || from.origin === URL.parse(publicUrl ?? "")?.origin)
  ) {
    return;
  }
  throw new HttpError(
    403,
    `A page from ${origin} may not use this server. If that is its own address behind a proxy, set server.publicUrl.`,
  );
}
