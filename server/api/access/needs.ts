import { SIGN_IN_PATH } from "@/lib/protocol/access";
import { SOCKET_PATH } from "@/lib/protocol/socket";
import { HttpError } from "../http-error";
import type { Grant } from "./grant";

/** A request, by its decoded path below the base path. */
export interface Asked {
  method: string;
  path: string;
}

const SESSION = "/api/v1/session";
/** These hold no data. A framed card has no cookie to fetch its scripts with. */
const PUBLIC_PATHS = ["/livez", "/readyz", "/icon.svg", SIGN_IN_PATH];

export function isRead({ method }: Asked): boolean {
  return method === "GET" || method === "HEAD";
}

export function isPublic(asked: Asked): boolean {
  const { method, path } = asked;
  if (path === SESSION) return method === "POST" || method === "DELETE";
  return isRead(asked) && (PUBLIC_PATHS.includes(path) || path.startsWith("/_next/static/"));
}

/** Reading takes a viewer and all else an editor, so a new route is guarded before anyone asks. */
export function demand({ role, card }: Grant, asked: Asked): void {
  const { path } = asked;
  if (role === "editor") return;
  if (card) {
    const own = [SESSION, SOCKET_PATH, `/embed/${card.view}`];
    if (isRead(asked) && (own.includes(path) || path.startsWith("/api/v1/card/"))) return;
    throw new HttpError(403, `this embed token shows only its ${card.view} card`);
  }
  if (!isRead(asked) || path.startsWith("/api/v1/embed-tokens")) {
    throw new HttpError(403, "this takes an editor, and you are a viewer");
  }
}
