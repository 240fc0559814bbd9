import type { IncomingMessage } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { SIGN_IN_PATH, type Session } from "@/lib/protocol/access";
import { SOCKET_PATH } from "@/lib/protocol/socket";
import type { GroupAuth, ProxyAuth } from "@/server/config/config";
import { HttpError } from "../http-error";

/** Who has made a request, as far as that decides what they may do. */
export interface Caller extends Pick<Session, "role" | "user" | "card"> {
  /** The sign-in or embed token behind it, which can be ended. */
  id?: string;
  /** In epoch ms. A socket is closed then. */
  expiresAt?: number;
}

const callers = new WeakMap<IncomingMessage, Caller>();

export function setCaller(request: IncomingMessage, caller: Caller): void {
  callers.set(request, caller);
}

export function incomingOf(c: Context): IncomingMessage {
  return (c.env as HttpBindings).incoming;
}

/** Only for a request that access control has let through to a route that is not public. */
export function callerOf(from: IncomingMessage | Context): Caller {
  const caller = callers.get("env" in from ? incomingOf(from) : from);
  if (!caller) throw new Error("the request has not passed access control");
  return caller;
}

/** Who wrote something: the user who is signed in, or else whoever they say they are. */
export function authorOf(c: Context, claimed: string | undefined): string {
  const author = callerOf(c).user ?? claimed;
  if (author === undefined) throw new HttpError(400, "author must be text that says who you are");
  return author;
}

/** A request, by its decoded path below the base path. */
export interface RequestLine {
  method: string;
  path: string;
}

const SESSION = "/api/v1/session";
/** These hold no data. A framed card has no cookie to fetch its scripts with. */
const PUBLIC_PATHS = ["/livez", "/readyz", "/icon.svg", SIGN_IN_PATH];

export function isRead({ method }: RequestLine): boolean {
  return method === "GET" || method === "HEAD";
}

export function isPublic(line: RequestLine): boolean {
  const { method, path } = line;
  if (path === SESSION) return method === "POST" || method === "DELETE";
  return isRead(line) && (PUBLIC_PATHS.includes(path) || path.startsWith("/_next/static/"));
}

/** Reading takes a viewer and all else an editor, so a new route is guarded before anyone asks. */
export function authorize({ role, card }: Caller, line: RequestLine): void {
  const { path } = line;
  if (role === "editor") return;
  if (card) {
    const own = [SESSION, SOCKET_PATH, `/embed/${card.view}`];
    if (isRead(line) && (own.includes(path) || path.startsWith("/api/v1/card/"))) return;
    throw new HttpError(403, `this embed token shows only its ${card.view} card`);
  }
  if (!isRead(line) || path.startsWith("/api/v1/embed-tokens")) {
    throw new HttpError(403, "this takes an editor, and you are a viewer");
  }
}

/** Who a trusted proxy says the user is. */
export function proxiedCaller(request: IncomingMessage, auth: ProxyAuth): Caller | undefined {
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
  const role = roleOf(
    user,
    groups.map((group) => group.trim()),
    auth,
  );
  // The proxy's own session is out of sight, so a socket has to come through it again by then.
  return { role, user, expiresAt: Date.now() + auth.sessionLifetime };
}

/** Throws for a user who has none. `why` says how they came to have no groups. */
export function roleOf(user: string, groups: string[], auth: GroupAuth, why?: string) {
  const isIn = (wanted: string[]) =>
    wanted.includes("*") || groups.some((group) => wanted.includes(group));
  if (isIn(auth.editorGroups)) return "editor";
  if (isIn(auth.viewerGroups)) return "viewer";
  const detail = `${user} is in none of the groups that may see Watchglass`;
  throw new HttpError(403, why === undefined ? detail : `${detail}: ${why}`);
}

/** Node reads a header's bytes as Latin-1, and proxies send names as UTF-8. */
function valuesOf({ headersDistinct }: IncomingMessage, name: string): string[] {
  const values = headersDistinct[name.toLowerCase()] ?? [];
  return values.map((value) => Buffer.from(value, "latin1").toString());
}
