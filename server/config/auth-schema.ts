import { z } from "zod";
import { EMBED_PREFIX, type Config } from "./config";
import { duration } from "./duration";
import { acrossKeys, addressRange, listOf, matching, nonEmptyText, type Complain } from "./fields";

const HOUR_MS = 3_600_000;
const header = matching(/^[\w-]+$/, "must be the name of a header, such as X-Forwarded-User");

const keys = z.strictObject({
  mode: z.enum(["none", "token", "proxy"], "must be none, token or proxy").optional(),
  token: matching(/^[ -~]+$/, "must be one line of ASCII text, and not empty")
    .refine((token) => !token.startsWith(EMBED_PREFIX), "must not be an embed token")
    .optional(),
  sessionLifetime: duration(1000, "400d").optional(),
  trustedProxies: listOf(addressRange).optional(),
  userHeader: header.optional(),
  groupsHeader: header.optional(),
  editorGroups: listOf(nonEmptyText).optional(),
  viewerGroups: listOf(nonEmptyText).optional(),
});

const WITH_TOKEN = ["token", "sessionLifetime", "trustedProxies"];

/** A key that does nothing in its mode is refused: whoever wrote it believes the door is shut. */
function fitsMode({ mode = "none", ...auth }: Record<string, unknown>, complain: Complain): void {
  for (const key of Object.keys(keys.shape).filter((key) => auth[key] !== undefined)) {
    const modes = WITH_TOKEN.includes(key) ? ["token", "proxy"] : ["proxy"];
    if (mode === "none" || (mode === "token" && !modes.includes(mode))) {
      complain([key], `does nothing unless auth.mode is ${modes.join(" or ")}`);
    }
  }
  if (mode === "token" && auth.token === undefined) {
    complain(["token"], "is required when auth.mode is token");
  }
  const { trustedProxies = [] } = auth;
  if (mode === "proxy" && Array.isArray(trustedProxies) && trustedProxies.length === 0) {
    complain(["trustedProxies"], "must list the proxy's addresses when auth.mode is proxy");
  }
}

export const authSchema = keys.check(acrossKeys(fitsMode)).transform((auth): Config["auth"] => {
  const { mode, token, sessionLifetime, trustedProxies = [] } = auth;
  if (mode === undefined) return undefined;
  if (mode === "none") return { mode };
  if (mode === "token") {
    return {
      mode,
      token: token ?? "",
      sessionLifetime: sessionLifetime ?? 12 * HOUR_MS,
      trustedProxies,
    };
  }
  return {
    mode,
    token,
    sessionLifetime: sessionLifetime ?? HOUR_MS / 12,
    trustedProxies,
    userHeader: auth.userHeader ?? "X-Forwarded-User",
    groupsHeader: auth.groupsHeader ?? "X-Forwarded-Groups",
    editorGroups: auth.editorGroups ?? [],
    viewerGroups: auth.viewerGroups ?? ["*"],
  };
});
