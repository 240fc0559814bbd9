import type { IncomingMessage } from "node:http";
import type { ProxyAuth } from "@/server/config/config";
import { HttpError } from "../http-error";
import type { Grant } from "./grant";

/** Who a trusted proxy says the user is. */
export function proxyGrant(request: IncomingMessage, auth: ProxyAuth): Grant | undefined {
  const users = valuesOf(request, auth.userHeader);
  if (users.length > 1) {
    throw new HttpError(
      400,
      `${auth.userHeader} came twice: the proxy must replace it, not add one`,
    );
  }
  const [user] = users;
  if (!user) return undefined;

  const groups = valuesOf(request, auth.groupsHeader).flatMap((list) => list.split(","));
  const isIn = (wanted: string[]) =>
    wanted.includes("*") || groups.some((group) => wanted.includes(group.trim()));
  // The proxy's own session is out of sight, so a socket has to come through it again by then.
  const expiresAt = Date.now() + auth.sessionLifetime;
  if (isIn(auth.editorGroups)) return { role: "editor", user, expiresAt };
  if (isIn(auth.viewerGroups)) return { role: "viewer", user, expiresAt };
  throw new HttpError(403, `${user} is in none of the groups that may see Watchglass`);
}

/** Node reads a header's bytes as Latin-1, and proxies send names as UTF-8. */
function valuesOf({ headersDistinct }: IncomingMessage, name: string): string[] {
  const values = headersDistinct[name.toLowerCase()] ?? [];
  return values.map((value) => Buffer.from(value, "latin1").toString());
}
