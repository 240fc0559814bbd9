import type { IncomingMessage } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import type { Session } from "@/lib/protocol/access";
import { HttpError } from "../http-error";

/** What a request has shown itself to be allowed. */
export interface Grant extends Pick<Session, "role" | "user" | "card"> {
  /** The sign-in or embed token behind it, which can be ended. */
  id?: string;
  /** In epoch ms. A socket is closed then. */
  expiresAt?: number;
}

const grants = new WeakMap<IncomingMessage, Grant>();

export function setGrant(request: IncomingMessage, grant: Grant): void {
  grants.set(request, grant);
}

export function incomingOf(c: Context): IncomingMessage {
  return (c.env as HttpBindings).incoming;
}

/** Only for a request that the gate has let through to a route that is not public. */
export function grantOf(from: IncomingMessage | Context): Grant {
  const grant = grants.get("env" in from ? incomingOf(from) : from);
  if (!grant) throw new Error("the request has not passed the gate");
  return grant;
}

/** Who wrote something: the user whom a proxy vouches for, or else whoever they say they are. */
export function authorOf(c: Context, claimed: string | undefined): string {
  const author = grantOf(c).user ?? claimed;
  if (author === undefined) throw new HttpError(400, "author must be text that says who you are");
  return author;
}
