import type { IncomingMessage } from "node:http";
import { parse, serialize } from "hono/utils/cookie";
import type { Config } from "@/server/config/config";
import { fingerprint } from "./secrets";

type Server = Config["server"];

/** The name of every sign-in's cookie starts with this. The first release's is only this. */
export const SESSION_COOKIE = "watchglass_session";

/** Where a browser reaches this server, with the base path, by what it and any proxy have sent. */
export function addressUsed({ headers, method }: IncomingMessage, server: Server): string {
  const first = (name: string) => headers[name]?.toString().split(",")[0]?.trim();
  const host = first("x-forwarded-host") ?? headers.host ?? "";
  const usual = server.publicUrl?.startsWith("https") ? "https" : "http";
  // The browser knows best, as when it has come through a tunnel. A write's Origin has been checked.
  const origin = method === "GET" ? undefined : headers.origin;
  const url = URL.parse(origin ?? `${first("x-forwarded-proto") ?? usual}://${host}`);
  return `${url?.origin ?? ""}${server.basePath}`;
}

/** The cookies of one request, and the `Set-Cookie` lines that answer it. */
export class Cookies {
  constructor(
    private readonly request: IncomingMessage,
    private readonly server: Server,
  ) {}

  /**
   * A browser sends a host's cookies to each of its ports, so the name comes from the whole address.
   * Replicas have one address, and therefore one name.
   */
  get sessionName(): string {
    const address = this.server.publicUrl ?? addressUsed(this.request, this.server);
    return `${SESSION_COOKIE}_${fingerprint(address).slice(0, 8)}`;
  }

  /** Names and values, oldest first. One name can come twice, from two paths. */
  startingWith(prefix: string): [name: string, value: string][] {
    return (this.request.headers.cookie ?? "")
      .split(";")
      .filter((pair) => pair.trimStart().startsWith(prefix))
      .flatMap((pair) => Object.entries(parse(pair)));
  }

  set(name: string, value: string, lifetimeMs: number, below = ""): string {
    return serialize(name, value, {
      maxAge: Math.ceil(lifetimeMs / 1000),
      path: this.server.basePath + below || "/",
      httpOnly: true,
      sameSite: "Lax",
      // Over plain http, a browser would drop a Secure cookie.
      secure: addressUsed(this.request, this.server).startsWith("https"),
    });
  }

  clear(name: string, below = ""): string {
    return this.set(name, "", 0, below);
  }
}
