import type { IncomingMessage } from "node:http";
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
import { Cookies, SESSION_COOKIE } from "./cookies";
import { OidcFlow } from "./oidc-flow";
import { GuessLimiter, isSameSecret } from "./secrets";
import { SignIns, storedSignIn, type Identity } from "./sign-ins";
import { checkHost, checkOrigin, takesAnyName } from "./site-checks";

export type AccessConfig = Pick<Config, "server" | "auth">;

/** The one check that pages, API, metrics and socket all pass. */
export class AccessControl {
  readonly mode;
  readonly oidc: OidcFlow | undefined;
  private readonly guesses = new GuessLimiter();
  private readonly isTrusted;
  private readonly onEnd = new Set<(id: string) => void>();

  constructor(
    readonly config: AccessConfig,
    readonly embedTokens: EmbedTokens,
    readonly signIns: SignIns,
    log: Logger,
  ) {
    const { server, auth } = config;
    this.mode = auth?.mode ?? "none";
    if (auth?.mode === "oidc") {
      const signIn = (request: IncomingMessage, who: Identity) =>
        this.signIn(request, auth.sessionLifetime, who);
      this.oidc = new OidcFlow(server, auth, signIn, log);
    }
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

  /** Gives the `Set-Cookie` line. A browser has one sign-in, so that signing out ends all of it. */
  async signIn(request: IncomingMessage, lifetimeMs: number, who?: Identity): Promise<string> {
    const cookies = new Cookies(request, this.config.server);
    const replaced = this.signInsOf(request).map(({ caller }) => caller.id);
    const secret = await this.signIns.begin(lifetimeMs, who, replaced);
    return cookies.set(cookies.sessionName, secret, lifetimeMs);
  }

  /** The cookie goes and the sockets close even when it rejects, as `SignIns.end` may. */
  async signOut(request: IncomingMessage, setCookie: (line: string) => void): Promise<void> {
    const cookies = new Cookies(request, this.config.server);
    const own = this.signInsOf(request);
    for (const name of new Set([cookies.sessionName, ...own.map(({ name }) => name)])) {
      setCookie(cookies.clear(name));
    }
    const ids = own.map(({ caller }) => caller.id);
    await this.signIns.end(ids).finally(() => ids.forEach((id) => this.ended(id)));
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
    const listener = (ended: string) => ended === caller.id && action();
    this.onEnd.add(listener);
    // Another replica may end it. And a timer could not hold a year, and runs late after a sleep.
    const timer = setInterval(() => this.isOver(caller) && action(), 500);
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
      auth.mode === "proxy"
        ? isProxied && proxiedCaller(request, auth)
        : this.signInsOf(request)[0]?.caller;
    if (known) return known;
    if (bearer !== undefined && this.token !== undefined) {
      if (!this.isToken(request, bearer)) throw unauthorized("the token is wrong");
      return { role: auth.mode === "token" ? "editor" : "viewer" };
    }

    if (auth.mode === "token") throw unauthorized("sign in, or send the token as a bearer");
    if (auth.mode === "oidc") throw unauthorized("you are not signed in");
    throw unauthorized(
      isProxied
        ? `the proxy named no user in ${auth.userHeader}`
        : `sign in through the proxy: ${request.socket.remoteAddress ?? ""} is not in auth.trustedProxies`,
    );
  }

  /** A cookie counts by its value, so a sign-in outlasts a change of our address or its name. */
  private signInsOf(request: IncomingMessage) {
    return new Cookies(request, this.config.server)
      .startingWith(SESSION_COOKIE)
      .flatMap(([name, secret]) => {
        const caller = this.signIns.callerWith(secret);
        return caller ? [{ name, caller }] : [];
      });
  }

  /** The nearest address that is not one of our own proxies. */
  clientOf({ headers, socket }: IncomingMessage): string {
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
  return new AccessControl(config, embedTokens, new SignIns(stored, signInKey(auth), log), log);
}

/** A role is settled at sign-in, so a sign-in must not outlast a change to what settled it. */
function signInKey(auth: Config["auth"]): string {
  if (auth?.mode !== "oidc") return auth?.mode === "token" ? auth.token : "";
  const { issuer, clientId, groupsClaim, editorGroups, viewerGroups } = auth;
  const groups = [editorGroups, viewerGroups].map((names) => names.toSorted());
  return JSON.stringify([issuer, clientId, groupsClaim, groups]);
}
