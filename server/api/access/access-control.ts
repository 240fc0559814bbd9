import type { IncomingMessage } from "node:http";
import { parse as parseCookies } from "hono/utils/cookie";
import { SOCKET_PATH } from "@/lib/protocol/socket";
import { EMBED_PREFIX, type Config } from "@/server/config/config";
import type { Records } from "@/server/store/records";
import { addressRanges } from "@/server/util/address";
import type { Logger } from "@/server/util/log";
import { HttpError } from "../http-error";
import { EmbedTokens, storedEmbedToken } from "./embed-tokens";
import {
  authorize,
  isPublic,
  isRead,
  proxiedCaller,
  setCaller,
  type RequestLine,
  type Caller,
} from "./caller";
import { GuessLimiter, isSameSecret } from "./secrets";
import { SignIns, storedSignIn } from "./sign-ins";
import { checkHost, checkOrigin, takesAnyName } from "./site-checks";

export const COOKIE = "watchglass_session";

export type AccessConfig = Pick<Config, "server" | "auth">;

/** The one check that pages, API, metrics and socket all pass. */
export class AccessControl {
  readonly mode;
  private readonly guesses = new GuessLimiter();
  private readonly isTrusted;
  private readonly onEnd = new Set<(id: string) => void>();

  constructor(
    readonly config: AccessConfig,
    readonly embedTokens: EmbedTokens,
    readonly signIns: SignIns,
  ) {
    const { auth } = config;
    this.mode = auth?.mode ?? "none";
    this.isTrusted = addressRanges(auth && auth.mode !== "none" ? auth.trustedProxies : []);
  }

  /** Throws the error to answer with, or notes who the caller is. */
  admit(request: IncomingMessage, line: RequestLine): void {
    const { server } = this.config;
    if (this.mode === "none") checkHost(request.headers, server);
    if (!isRead(line) || line.path === SOCKET_PATH) checkOrigin(request.headers, server);
    if (isPublic(line)) return;
    const caller = this.identify(request);
    authorize(caller, line);
    setCaller(request, caller);
  }

  /** Counts against the caller's attempts when it is wrong. */
  isToken(request: IncomingMessage, given: string): boolean {
    const { token } = this;
    if (token === undefined) return false;
    return this.guesses.check(this.clientOf(request), () => isSameSecret(given, token));
  }

  signInOf({ headers }: IncomingMessage): Caller | undefined {
    const secret = parseCookies(headers.cookie ?? "", COOKIE)[COOKIE];
    return secret === undefined ? undefined : this.signIns.callerWith(secret);
  }

  /** Says that a sign-in or an embed token is no more, so that its sockets close. */
  ended(id: string): void {
    for (const listener of this.onEnd) listener(id);
  }

  isOver({ id, expiresAt = Infinity }: Caller): boolean {
    const isEnded = id !== undefined && !this.signIns.has(id) && !this.embedTokens.has(id);
    return isEnded || Date.now() >= expiresAt;
  }

  /** Calls `action` when the caller's pass ends or expires. Returns its own undo. */
  whenOver(caller: Caller, action: () => void): () => void {
    const { id, expiresAt = Infinity } = caller;
    const listener = (ended: string) => ended === id && action();
    this.onEnd.add(listener);
    // A timer could not hold a year, and would run late on a machine that has slept.
    const timer = setInterval(() => Date.now() >= expiresAt && action(), 500);
    return () => {
      this.onEnd.delete(listener);
      clearInterval(timer);
    };
  }

  private get token(): string | undefined {
    const { auth } = this.config;
    return auth?.mode === "none" ? undefined : auth?.token;
  }

  private identify(request: IncomingMessage): Caller {
    const { auth } = this.config;
    const bearer = /^Bearer +(\S.*)$/i.exec(request.headers.authorization ?? "")?.[1];
    // A frame and a websocket can send no header. The server's own token is never taken from a URL.
    const inUrl = new URLSearchParams(request.url?.replace(/^[^?]*/, "")).get("token");
    const embed = bearer?.startsWith(EMBED_PREFIX) ? bearer : inUrl;
    if (embed) {
      const caller = this.embedTokens.callerWith(embed);
      if (caller) return caller;
      throw unauthorized("the embed token is unknown, revoked or expired");
    }

    if (!auth || auth.mode === "none") return { role: "editor" };
    const isProxied = auth.mode === "proxy" && this.isTrusted(request.socket.remoteAddress ?? "");
    const known =
      auth.mode === "token" ? this.signInOf(request) : isProxied && proxiedCaller(request, auth);
    if (known) return known;
    if (bearer !== undefined && this.token !== undefined) {
      if (!this.isToken(request, bearer)) throw unauthorized("the token is wrong");
      return { role: auth.mode === "token" ? "editor" : "viewer" };
    }

    if (auth.mode === "token") throw unauthorized("sign in, or send the token as a bearer");
    throw unauthorized(
      isProxied
        ? `the proxy named no user in ${auth.userHeader}`
        : `sign in through the proxy: ${request.socket.remoteAddress ?? ""} is not in auth.trustedProxies`,
    );
  }

  /** The nearest address that is not one of our own proxies. */
  private clientOf({ headers, socket }: IncomingMessage): string {
    const forwarded = String(headers["x-forwarded-for"] ?? "").split(",");
    // Some proxies add the client's port, which is new with each connection.
    const hops = [...forwarded, socket.remoteAddress ?? ""].map((hop) =>
      hop.trim().replace(/^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/, "$1$2"),
    );
    return hops.findLast((hop) => !this.isTrusted(hop)) ?? "";
  }
}

function unauthorized(detail: string): HttpError {
  return new HttpError(401, detail, { "www-authenticate": 'Bearer realm="Watchglass"' });
}

const SHORT_TOKEN = 16;
const NOTHING = {
  items: [],
  change: () => Promise.reject(new HttpError(405, "this server keeps nothing")),
};

/** Without records, nothing can be minted, and nothing is written. */
export async function openAccessControl(
  config: AccessConfig,
  records: Records | undefined,
  log: Logger,
) {
  const { server, auth } = config;
  const token = auth?.mode === "none" ? undefined : auth?.token;
  if (auth?.mode === "none" && takesAnyName(server)) {
    log.warn("There is no sign-in, and any host name is served: list ours in server.allowedHosts");
  }
  if (token !== undefined && token.length < SHORT_TOKEN) {
    log.warn("auth.token is short enough to guess: make one with `openssl rand -hex 32`");
  }

  const embedTokens = new EmbedTokens(
    (await records?.list("embed-tokens", storedEmbedToken)) ?? NOTHING,
  );
  const stored = (await records?.list("sign-ins", storedSignIn)) ?? NOTHING;
  const signIns = new SignIns(stored, token ?? "", (err) =>
    log.warn({ err }, "sign-ins will not survive a restart"),
  );
  return new AccessControl(config, embedTokens, signIns);
}
