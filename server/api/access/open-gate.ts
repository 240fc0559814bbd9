import { HttpError } from "../http-error";
import type { Records } from "@/server/store/records";
import type { Logger } from "@/server/util/log";
import { EmbedTokens, storedEmbedToken } from "./embed-tokens";
import { Gate, type GateConfig } from "./gate";
import { SignIns, storedSignIn } from "./sign-ins";
import { takesAnyName } from "./site-checks";

const SHORT_TOKEN = 16;
const NOTHING = {
  items: [],
  change: () => Promise.reject(new HttpError(405, "this server keeps nothing")),
};

/** Without records, nothing can be minted, and nothing is written. */
export async function openGate(config: GateConfig, records: Records | undefined, log: Logger) {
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
  return new Gate(config, embedTokens, signIns);
}
