import { z } from "zod";
import { isLoopback } from "../util/address";
import { EMBED_PREFIX, type Config } from "./config";
import { duration } from "./duration";
import {
  acrossKeys,
  addressRange,
  listOf,
  matching,
  nonEmptyText,
  optional,
  webUrl,
  type Complain,
} from "./fields";

const HOUR_MS = 3_600_000;
const header = matching(/^[\w-]+$/, "must be the name of a header, such as X-Forwarded-User");

/** The client's secret goes there, and who the user is comes back. */
const issuer = webUrl.transform((given, context) => {
  const { protocol, hostname, origin, pathname } = new URL(given);
  if (protocol !== "https:" && !isLoopback(hostname.replace(/^\[|\]$/g, ""))) {
    context.addIssue("must be an https:// URL, unless it is on this machine");
  }
  if (given !== origin + pathname) context.addIssue("must have no user, query or fragment");
  // A provider's console often gives the longer address, under which no issuer would be checked.
  return given.replace(/\/\.well-known\/openid-configuration$/, "");
});

const keys = z.strictObject({
  mode: z.enum(["none", "token", "proxy", "oidc"], "must be none, token, proxy or oidc").optional(),
  token: matching(/^[ -~]+$/, "must be one line of ASCII text, and not empty")
    .refine((token) => !token.startsWith(EMBED_PREFIX), "must not be an embed token")
    .optional(),
  sessionLifetime: duration(1000, "400d").optional(),
  trustedProxies: listOf(addressRange).optional(),
  userHeader: header.optional(),
  groupsHeader: header.optional(),
  editorGroups: listOf(nonEmptyText).optional(),
  viewerGroups: listOf(nonEmptyText).optional(),
  issuer: issuer.optional(),
  clientId: z
    .unknown()
    // YAML would round the long numbers that some providers give.
    .refine((id) => typeof id !== "number" || Number.isSafeInteger(id), "must be in quotes")
    .pipe(nonEmptyText)
    .meta({ type: ["string", "number"] })
    .optional(),
  clientSecret: optional(nonEmptyText),
  scopes: listOf(nonEmptyText).optional(),
  userClaim: nonEmptyText.optional(),
  groupsClaim: nonEmptyText.optional(),
});
type Key = Exclude<keyof typeof keys.shape, "mode">;

const MODES_OF: Record<Key, string[]> = {
  token: ["token", "proxy", "oidc"],
  sessionLifetime: ["token", "proxy", "oidc"],
  trustedProxies: ["token", "proxy", "oidc"],
  userHeader: ["proxy"],
  groupsHeader: ["proxy"],
  editorGroups: ["proxy", "oidc"],
  viewerGroups: ["proxy", "oidc"],
  issuer: ["oidc"],
  clientId: ["oidc"],
  clientSecret: ["oidc"],
  scopes: ["oidc"],
  userClaim: ["oidc"],
  groupsClaim: ["oidc"],
};

/** A key that does nothing in its mode is refused: whoever wrote it believes the door is shut. */
function fitsMode({ mode = "none", ...auth }: Record<string, unknown>, complain: Complain): void {
  const known = keys.shape.mode.safeParse(mode).data;
  if (known === undefined) return;
  for (const [key, modes] of Object.entries(MODES_OF)) {
    if (auth[key] !== undefined && !modes.includes(known)) {
      complain([key], `does nothing unless auth.mode is ${modes.join(" or ")}`);
    }
  }
  const required = { none: [], token: ["token"], proxy: [], oidc: ["issuer", "clientId"] }[known];
  for (const key of required) {
    if (auth[key] === undefined) complain([key], `is required when auth.mode is ${known}`);
  }
  const { trustedProxies = [] } = auth;
  if (mode === "proxy" && Array.isArray(trustedProxies) && trustedProxies.length === 0) {
    complain(["trustedProxies"], "must list the proxy's addresses when auth.mode is proxy");
  }
}

/** What follows the first comma of an LDAP name, such as cn=sre,ou=groups,dc=example. */
const LDAP_TAIL = /^(ou|dc|o)=[^,]*$/i;

/** A proxy's header is split at commas, and so is a list of groups that is not in quotes. */
function groupsCanMatch(auth: Record<string, unknown>, complain: Complain): void {
  const advice =
    auth.mode === "proxy"
      ? "A proxy separates groups with commas, so have it send names without them"
      : 'Write it as a list, in quotes: ["cn=sre,ou=groups"]';
  for (const key of ["editorGroups", "viewerGroups"]) {
    const groups = Array.isArray(auth[key]) ? auth[key].map(String) : [];
    groups.forEach((group, index) => {
      if (auth.mode === "proxy" && group.includes(",")) {
        complain([key, index], `has a comma, and would never match. ${advice}`);
      } else if (LDAP_TAIL.test(group) && /^cn=[^,]*$/i.test(groups[index - 1] ?? "")) {
        complain([key], `has an LDAP name that was split at its commas. ${advice}`);
      }
    });
  }
}

export const authSchema = keys
  .check(acrossKeys(fitsMode), acrossKeys(groupsCanMatch))
  .transform((auth): Config["auth"] => {
    const { mode, token, trustedProxies = [], editorGroups = [], viewerGroups = ["*"] } = auth;
    const { sessionLifetime = mode === "proxy" ? HOUR_MS / 12 : 12 * HOUR_MS } = auth;
    const common = { token, sessionLifetime, trustedProxies };
    switch (mode) {
      case undefined:
        return undefined;
      case "none":
        return { mode };
      case "token":
        return { mode, ...common, token: token ?? "" };
      case "proxy":
        return {
          ...{ mode, ...common, editorGroups, viewerGroups },
          userHeader: auth.userHeader ?? "X-Forwarded-User",
          groupsHeader: auth.groupsHeader ?? "X-Forwarded-Groups",
        };
      case "oidc":
        return {
          ...{ mode, ...common, editorGroups, viewerGroups },
          issuer: auth.issuer ?? "",
          clientId: auth.clientId ?? "",
          clientSecret: auth.clientSecret,
          scopes: auth.scopes?.flatMap((scope) => scope.split(/\s+/)),
          userClaim: auth.userClaim,
          groupsClaim: auth.groupsClaim ?? "groups",
        };
    }
  });
