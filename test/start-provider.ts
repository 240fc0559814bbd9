import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import Provider, { type Configuration } from "oidc-provider";
import { listenOnFreePort } from "@/lab/free-port";

export const CLIENT = { clientId: "watchglass", clientSecret: "a secret/with+odd:characters" };
export const LDAP_GROUP = "cn=sre,ou=groups,dc=example";

/** The claims of each account, by its login. */
const accounts: Record<string, object> = {
  "on-call": { name: "On-call 当番", groups: ["staff", "sre"] },
  support: { groups: ["staff"] },
  directory: { groups: LDAP_GROUP, realm_access: { roles: ["admin"] } },
  sales: { name: "Sales", groups: [] },
  guest: { name: "Guest" },
};

const LOGIN_PAGE = `<!doctype html><title>Provider</title>
  <form method="post"><input name="login" aria-label="Login"><button>Continue</button></form>`;

/**
 * A real OpenID provider, on localhost: to a browser that is another site than 127.0.0.1. It takes
 * any login that is in `accounts`, and requires PKCE. Nothing works until `register` is called.
 */
export async function startProvider() {
  const server = createServer();
  const port = await listenOnFreePort(server);
  const issuer = `http://localhost:${port}`;

  function register(redirectUris: string[], more: Configuration = {}) {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const lifetimes = ["AccessToken", "Grant", "IdToken", "Interaction", "Session"];
    const provider = new Provider(issuer, {
      clients: [
        {
          client_id: CLIENT.clientId,
          client_secret: CLIENT.clientSecret,
          redirect_uris: redirectUris,
        },
      ],
      jwks: { keys: [privateKey.export({ format: "jwk" })] },
      cookies: { keys: ["only for tests"] },
      ttl: { ...Object.fromEntries(lifetimes.map((name) => [name, 3600])), AuthorizationCode: 600 },
      claims: {
        profile: ["name"],
        email: ["email", "email_verified"],
        groups: ["groups", "realm_access"],
      },
      // Its own pages would fetch a font from the internet.
      features: { devInteractions: { enabled: false } },
      renderError: (context, { error_description }) => void (context.body = error_description),
      findAccount: (_, sub) => ({
        accountId: sub,
        claims: () => ({
          sub,
          email: `${sub}@example.com`,
          email_verified: true,
          ...accounts[sub],
        }),
      }),
      ...more,
    });
    const answer = provider.callback();
    server.on("request", (request, response) => {
      if (request.url?.startsWith("/interaction/")) void logIn(provider, request, response);
      else void answer(request, response);
    });
  }

  return {
    issuer,
    register,
    stop: () => Promise.resolve(server.close().closeAllConnections()),
    revive: () => once(server.listen(port, "127.0.0.1"), "listening"),
  };
}

async function logIn(provider: Provider, request: IncomingMessage, response: ServerResponse) {
  if (request.method === "GET") {
    // As real providers do, it refuses to be framed.
    response.writeHead(200, { "content-type": "text/html", "x-frame-options": "DENY" });
    return void response.end(LOGIN_PAGE);
  }
  const accountId = new URLSearchParams(await text(request)).get("login") ?? "";
  if (!(accountId in accounts)) {
    const refusal = { error: "access_denied", error_description: "there is no such account" };
    return provider.interactionFinished(request, response, refusal);
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: CLIENT.clientId });
  grant.addOIDCScope(String(params.scope));
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}
