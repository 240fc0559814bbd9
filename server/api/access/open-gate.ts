import { join } from "node:path";
import type { z } from "zod";
import { HttpError } from "../http-error";
import { openJsonFile, type JsonFile } from "@/server/store/json-file";
import type { Logger } from "@/server/util/log";
import { EmbedTokens, storedEmbedToken } from "./embed-tokens";
import { Gate, type GateConfig } from "./gate";
import { SignIns, storedSignIn } from "./sign-ins";
import { takesAnyName } from "./site-checks";

const SHORT_TOKEN = 16;

/** Without a folder, nothing can be minted, and nothing is written. */
export async function openGate(config: GateConfig, dir: string | undefined, log: Logger) {
  const { server, auth } = config;
  const token = auth?.mode === "none" ? undefined : auth?.token;
  if (auth?.mode === "none" && takesAnyName(server)) {
    log.warn("There is no sign-in, and any host name is served: list ours in server.allowedHosts");
  }
  if (token !== undefined && token.length < SHORT_TOKEN) {
    log.warn("auth.token is short enough to guess: make one with `openssl rand -hex 32`");
  }

  async function open<Item>(name: string, item: z.ZodType<Item>): Promise<JsonFile<Item>> {
    if (dir !== undefined) return openJsonFile(join(dir, name), item, log);
    return {
      items: [],
      change: () => Promise.reject(new HttpError(405, "this server keeps nothing")),
    };
  }
  const embedTokens = new EmbedTokens(await open("embed-tokens.json", storedEmbedToken));
  const signIns = new SignIns(await open("sign-ins.json", storedSignIn), token ?? "", (err) =>
    log.warn({ err }, "sign-ins will not survive a restart"),
  );
  return new Gate(config, embedTokens, signIns);
}
