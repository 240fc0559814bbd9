import type { HttpBindings } from "@hono/node-server";
import type { Hono } from "hono";
import { z } from "zod";
import { isoTime } from "@/lib/model/fields";
import { embedToken, session } from "@/lib/protocol/access";
import { card } from "@/lib/protocol/cards/card";
import { duration } from "@/server/config/duration";
import type { Logger } from "@/server/util/log";
import type { AccessControl } from "../access/access-control";
import { callerOf, incomingOf } from "../access/caller";
import { HttpError } from "../http-error";
import { words } from "../query";
import { route, routes } from "../route";
import { listOf } from "@/lib/protocol/answers";

/** Signing in and out, and embed tokens. */
export function accessRoutes(access: AccessControl, log: Logger): Hono {
  const { server, auth } = access.config;
  return routes("Access and cards", {
    "GET /session": route({
      summary: "Who the caller is",
      answer: session,
      handle({ c }) {
        const { id, expiresAt, ...caller } = callerOf(c);
        return {
          mode: access.mode,
          ...caller,
          expiresAt: id === undefined || expiresAt === undefined ? undefined : isoTime(expiresAt),
          frameAncestors: server.frameAncestors,
          publicUrl: server.publicUrl,
        };
      },
    }),
    "POST /session": route({
      summary: "Sign in with the token, for a cookie",
      body: z.strictObject({ token: z.string("is required") }),
      async handle({ c, body: { token } }) {
        if (auth?.mode !== "token") {
          throw new HttpError(
            409,
            `there is no signing in with a token here, since auth.mode is ${access.mode}`,
          );
        }
        if (!access.isToken(incomingOf(c), token.trim()))
          throw new HttpError(401, "the token is wrong");
        c.header("set-cookie", await access.signIn(incomingOf(c), auth.sessionLifetime));
      },
    }),
    "DELETE /session": route({
      summary: "Sign out",
      // On the response itself, since an error's answer must have them too.
      handle: ({ c }) =>
        access.signOut(incomingOf(c), (line) =>
          (c.env as HttpBindings).outgoing.appendHeader("set-cookie", line),
        ),
    }),
    "GET /embed-tokens": route({
      summary: "Embed tokens, without their secrets",
      answer: listOf("tokens", embedToken),
      handle: () => ({ tokens: access.embedTokens.list() }),
    }),
    "POST /embed-tokens": route({
      summary: "Mint an embed token, whose secret is told only here",
      body: z.strictObject({ label: words(100), card, lifetime: duration(1000, "5y") }),
      answer: embedToken.extend({ token: z.string() }),
      status: 201,
      async handle({ c, body: { lifetime, ...about } }) {
        const createdBy = callerOf(c).user;
        const minted = await access.embedTokens.mint({ ...about, createdBy }, lifetime);
        log.info({ id: minted.id, card: minted.card, by: createdBy }, "an embed token was minted");
        return minted;
      },
    }),
    "DELETE /embed-tokens/:id": route({
      summary: "Revoke an embed token",
      async handle({ c, id }) {
        await access.embedTokens.revoke(id);
        access.ended(id);
        log.info({ id, by: callerOf(c).user }, "an embed token was revoked");
      },
    }),
  });
}
