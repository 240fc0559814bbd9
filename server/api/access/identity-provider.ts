import * as client from "openid-client";
import type { OidcAuth } from "@/server/config/config";
import { valueAt } from "@/server/config/data-path";
import { errorCode, messageOf } from "@/server/util/errors";
import { HttpError } from "../http-error";
import { fetchProvider, Unreached } from "./fetch-provider";

const TIMEOUT_S = 10;
const NAME_CLAIMS = ["name", "preferred_username", "email"];
/** As long as a note's author may be. */
const LONGEST_NAME = 100;

/** The secrets that tie the provider's answer to the browser that asked. */
export interface Challenge {
  state: string;
  nonce: string;
  verifier: string;
}

interface Claimed {
  user: string;
  /** Absent when the provider sent no such claim. */
  groups: string[] | undefined;
}

/** OpenID Connect's code flow with PKCE. It remembers nothing between the two halves. */
export class IdentityProvider {
  private discovering: Promise<client.Configuration> | undefined;

  constructor(private readonly auth: OidcAuth) {}

  /** Where to send the browser. With `afresh`, the provider asks even a user whom it knows. */
  async authorizationUrl(callback: string, challenge: Challenge, afresh: boolean): Promise<string> {
    try {
      const provider = await this.discover();
      // Some providers send groups only for this scope, and others refuse a scope that they lack.
      const groups = provider.serverMetadata().scopes_supported?.includes("groups");
      const { scopes = ["profile", "email", ...(groups ? ["groups"] : [])] } = this.auth;
      return client.buildAuthorizationUrl(provider, {
        redirect_uri: callback,
        scope: [...new Set(["openid", ...scopes])].join(" "),
        state: challenge.state,
        nonce: challenge.nonce,
        code_challenge: await client.calculatePKCECodeChallenge(challenge.verifier),
        code_challenge_method: "S256",
        ...(afresh && { prompt: "login" }),
      }).href;
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** Redeems the code in the address that the provider has sent the browser back to. */
  async identify(returnedTo: URL, { state, nonce, verifier }: Challenge): Promise<Claimed> {
    try {
      const provider = await this.discover();
      const tokens = await client.authorizationCodeGrant(provider, returnedTo, {
        expectedState: state,
        expectedNonce: nonce,
        pkceCodeVerifier: verifier,
        idTokenExpected: true,
      });
      const inToken = tokens.claims() ?? { sub: "" };
      const { user, groups } = this.read(inToken);
      if (user !== undefined && groups !== undefined) return { user, groups };

      // By the standard, this is where a code flow's claims are. Most providers use the token too.
      const told = provider.serverMetadata().userinfo_endpoint
        ? await client.fetchUserInfo(provider, tokens.access_token, inToken.sub)
        : {};
      const all = this.read({ ...told, ...inToken });
      return { user: all.user ?? inToken.sub.slice(0, LONGEST_NAME), groups: all.groups };
    } catch (error) {
      throw this.explain(error);
    }
  }

  private read(claims: object): Partial<Claimed> {
    const { userClaim, groupsClaim } = this.auth;
    // A claim's own name may be a URL, and Keycloak's roles are at realm_access.roles.
    const claim = (name: string) => valueAt(claims, [name]) ?? valueAt(claims, name.split("."));
    const isText = (value: unknown): value is string =>
      typeof value === "string" && value.trim() !== "";
    const user = (userClaim === undefined ? NAME_CLAIMS : [userClaim]).map(claim).find(isText);
    const groups = claim(groupsClaim);
    return {
      user: user?.trim().slice(0, LONGEST_NAME),
      groups: groups === undefined ? undefined : [groups].flat().filter(isText),
    };
  }

  /**
   * Asked anew for each sign-in, so a provider that is down is named here, and is not a browser's
   * error page. Anyone may start a sign-in, so those that overlap share one request.
   */
  private discover(): Promise<client.Configuration> {
    const { issuer, clientId, clientSecret } = this.auth;
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- The config allows it only on loopback.
    const execute = issuer.startsWith("http:") ? [client.allowInsecureRequests] : [];
    const options = { execute, timeout: TIMEOUT_S, [client.customFetch]: fetchProvider };
    return (this.discovering ??= client
      .discovery(new URL(issuer), clientId, undefined, authentication(clientSecret), options)
      .finally(() => (this.discovering = undefined)));
  }

  private explain(error: unknown): HttpError {
    const provider = `the identity provider at ${new URL(this.auth.issuer).host}`;
    if (error instanceof client.AuthorizationResponseError) {
      const why = error.error_description ?? error.error;
      return new HttpError(403, `${provider} did not let you in: ${why}`);
    }
    if (error instanceof client.ResponseBodyError && error.error === "invalid_grant") {
      return new HttpError(400, `${provider} refused the code, which has been used or has expired`);
    }
    const isOurFault =
      error instanceof client.WWWAuthenticateChallengeError
        ? error.cause.some(({ scheme }) => scheme === "basic")
        : error instanceof client.ResponseBodyError && error.error === "invalid_client";
    if (isOurFault) {
      return new HttpError(502, `${provider} refused auth.clientId or auth.clientSecret`);
    }
    return new HttpError(502, `${provider} ${failureOf(error)}`);
  }
}

/** Basic is the standard's default, and so what a client is registered with unless it is lacking. */
function authentication(secret: string | undefined): client.ClientAuth {
  if (secret === undefined) return client.None();
  return (server, ...rest) => {
    const hasBasic = server.token_endpoint_auth_methods_supported?.includes("client_secret_basic");
    (hasBasic === false ? client.ClientSecretPost : client.ClientSecretBasic)(secret)(
      server,
      ...rest,
    );
  };
}

/** The library's own message is general, and its cause has the particulars. */
function failureOf(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  if (errorCode(error) === "OAUTH_TIMEOUT") return `did not answer within ${TIMEOUT_S} s`;
  if (error instanceof Unreached) return `cannot be reached: ${error.message}`;
  if (error instanceof client.ResponseBodyError) return `answered with ${error.error}`;
  if (cause instanceof Response) {
    return `answered HTTP ${cause.status}, and not as OpenID Connect, at ${new URL(cause.url).pathname}`;
  }
  const own = valueAt(cause, ["body", "issuer"]);
  if (typeof own === "string") return `calls itself ${own}, which auth.issuer must be exactly`;
  return `gave an answer that cannot be used: ${messageOf(cause instanceof Error ? cause : error)}`;
}
