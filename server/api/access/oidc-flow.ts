import type { IncomingMessage, ServerResponse } from "node:http";
import { z } from "zod";
import { OIDC_CALLBACK_PATH, OIDC_START_PATH, SIGN_IN_PATH } from "@/lib/protocol/access";
import type { Config, OidcAuth } from "@/server/config/config";
import type { Logger } from "@/server/util/log";
import { parseJson } from "@/server/util/parse";
import { HttpError } from "../http-error";
import { roleOf } from "./caller";
import { addressUsed, Cookies } from "./cookies";
import { IdentityProvider } from "./identity-provider";
import { LIMITS } from "./limits";
import { newSecret } from "./secrets";
import type { Identity } from "./sign-ins";

/** Each attempt has a cookie of its own, so that two tabs can sign in at once. */
const ATTEMPT_COOKIE = "watchglass_attempt_";
/** More, or longer ones, would outgrow what a proxy allows a request's headers. */
const MOST_ATTEMPTS = 3;
const LONGEST_NEXT = 1200;

/** A page below the base path. It is put after our own address, and so can lead nowhere else. */
const page = z
  .string()
  .startsWith("/")
  .transform((path) => path.replace(/^[/\\]+/, "/"))
  .pipe(z.string().regex(/^[!-~]+$/))
  .pipe(z.string().max(LONGEST_NEXT))
  .catch("/");

const attempt = z.object({
  state: z.string(),
  nonce: z.string(),
  verifier: z.string(),
  next: page,
});

/** Why a browser that set out to sign in has not, and the page that it was after. */
export interface FailedSignIn {
  problem: HttpError;
  next: string;
}

/**
 * The way to the provider and back. All that an attempt needs is in the browser's cookie, so it can
 * begin on one replica and end on another, or after a restart.
 */
export class OidcFlow {
  private readonly provider;

  constructor(
    private readonly server: Config["server"],
    private readonly auth: OidcAuth,
    /** Gives the `Set-Cookie` line. */
    private readonly signIn: (request: IncomingMessage, who: Identity) => Promise<string>,
    private readonly log: Logger,
  ) {
    this.provider = new IdentityProvider(auth);
  }

  handles(path: string): boolean {
    return path === OIDC_START_PATH || path === OIDC_CALLBACK_PATH;
  }

  /** Redirects, or leaves the response for the page that tells of the failure. */
  async serve(
    path: string,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<FailedSignIn | undefined> {
    const cookies = new Cookies(request, this.server);
    const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ""));
    const used = addressUsed(request, this.server);
    const home = this.server.publicUrl ?? used;
    const callback = home + OIDC_CALLBACK_PATH;
    const setCookie = (line: string) => response.appendHeader("set-cookie", line);
    const attempts = cookies.startingWith(ATTEMPT_COOKIE);
    let next = page.parse(query.get("next"));

    const start = async () => {
      // The cookie has to be set where the provider will send the browser back to.
      if (used !== home && !query.has("moved")) {
        return `${home}${OIDC_START_PATH}?${query.toString()}&moved`;
      }
      const begun = { state: newSecret(), nonce: newSecret(), verifier: newSecret(), next };
      const url = await this.provider.authorizationUrl(callback, begun, query.has("afresh"));
      for (const [name] of attempts.slice(0, 1 - MOST_ATTEMPTS)) {
        setCookie(cookies.clear(name, SIGN_IN_PATH));
      }
      const value = Buffer.from(JSON.stringify(begun)).toString("base64url");
      setCookie(cookies.set(nameOf(begun.state), value, LIMITS.signInAttemptMs, SIGN_IN_PATH));
      return url;
    };

    const finish = async () => {
      const begun = attempts
        .map(([, value]) =>
          attempt.safeParse(parseJson(Buffer.from(value, "base64url").toString())),
        )
        .find(({ data }) => data?.state === query.get("state"))?.data;
      if (!begun) {
        const detail = `this sign-in was not begun in this browser, has been used already, or took more than ${LIMITS.signInAttemptMs / 60_000} minutes`;
        throw new HttpError(400, detail);
      }
      next = begun.next;
      setCookie(cookies.clear(nameOf(begun.state), SIGN_IN_PATH));
      const returnedTo = new URL(`${callback}?${query.toString()}`);
      const { user, groups } = await this.provider.identify(returnedTo, begun);
      const role = this.roleOf(user, groups);
      setCookie(await this.signIn(request, { user, role }));
      this.log.info({ user, role }, "a user signed in");
      return home + next;
    };

    response.setHeader("cache-control", "no-store");
    try {
      const location = await (path === OIDC_START_PATH ? start() : finish());
      response.writeHead(303, { location }).end();
      return undefined;
    } catch (error) {
      const problem = HttpError.from(error);
      this.log.warn(`a sign-in failed: ${problem.message}`);
      return { problem, next };
    }
  }

  private roleOf(user: string, groups: string[] | undefined) {
    if (groups !== undefined) return roleOf(user, groups, this.auth);
    const why = `the identity provider sent no "${this.auth.groupsClaim}" claim`;
    this.log.warn({ user }, `${why}: see auth.groupsClaim and auth.scopes`);
    return roleOf(user, [], this.auth, why);
  }
}

function nameOf(state: string): string {
  return ATTEMPT_COOKIE + Buffer.from(state).toString("hex").slice(0, 16);
}
