import { resolve } from "node:path";
import { unescape } from "node:querystring";
import { createSecureContext } from "node:tls";
import { unusable } from "../api";
import type { Located, UserEntry } from "./entries";
import { readPem } from "./route";
import type { TrackedFiles } from "./tracked-files";

/** What proves who we are. All of it is secret. */
export interface Identity {
  authorization?: string;
  cert?: string;
  key?: string;
}

/** The identity that is written in a kubeconfig, or in the files that it names. */
export async function staticIdentity(
  user: Located<UserEntry>,
  files: TrackedFiles,
): Promise<Identity> {
  const token = await tokenOf(user, files);
  const { dir, certData, certFile, keyData, keyFile } = user;
  const cert = await readPem("client-certificate", { dir, data: certData, path: certFile }, files);
  // client-go never looks at a key that has no certificate.
  const key = cert && (await readPem("client-key", { dir, data: keyData, path: keyFile }, files));
  return { authorization: token ? bearer(token) : basic(user), ...keyPair(cert, key) };
}

async function tokenOf(user: Located<UserEntry>, files: TrackedFiles) {
  if (!user.tokenFile) return user.token ?? providerToken(user);
  // As in client-go, the file wins, and a token beside it stands in while it cannot be had.
  const path = resolve(user.dir, user.tokenFile);
  const reading = files.read(path, "token file");
  const content = await (user.token ? reading.catch(() => undefined) : reading);
  const token = content?.trim() ? content : user.token;
  if (token === undefined) throw unusable(`token file ${path} is empty`);
  return token;
}

/** We never redeem the refresh token: many issuers allow that once, and it is kubectl's. */
function providerToken({ "auth-provider": provider }: UserEntry): string | undefined {
  if (!provider) return undefined;
  if (provider.name === "oidc" && provider.config?.["id-token"]) return provider.config["id-token"];
  throw unusable(`auth-provider "${provider.name}" gives no usable token: use an exec plugin`);
}

function basic({ username, password = "" }: UserEntry): string | undefined {
  return username && `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

/** Go sends the user and the password of a URL, in place of any token. */
export function urlIdentity({ username, password }: URL): Identity {
  if (!username) return {};
  return { authorization: basic({ username: unescape(username), password: unescape(password) }) };
}

export function bearer(token: string): string {
  if (/^[ -~]+$/.test(token.trim())) return `Bearer ${token.trim()}`;
  throw unusable("the token is not one line of ASCII text");
}

export function keyPair(cert: string | undefined, key: string | undefined): Identity {
  if (!cert && !key) return {};
  if (!cert || !key) throw unusable("a client certificate and its key must both be given");
  try {
    createSecureContext({ cert, key });
  } catch {
    throw unusable("the client certificate and key are not a valid pair");
  }
  return { cert, key };
}

export function impersonation(user: UserEntry): Record<string, string[]> {
  const extra = Object.entries(user["as-user-extra"] ?? {}).map(
    ([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values] as const,
  );
  return {
    "impersonate-user": user.impersonateUser ? [user.impersonateUser] : [],
    "impersonate-uid": user["as-uid"] ? [user["as-uid"]] : [],
    "impersonate-group": user["as-groups"] ?? [],
    ...Object.fromEntries(extra),
  };
}
