import { Hono, type Context } from "hono";
import { deleteCookie, setCookie } from "hono/cookie";
import { z } from "zod";
import type { Session } from "@/lib/protocol/access";
import { card } from "@/lib/protocol/cards/card";
import { isoTime } from "@/lib/model/model";
import { duration } from "@/server/config/duration";
import { readJson } from "../body";
import { HttpError } from "../http-error";
import { words } from "../query";
import type { Logger } from "@/server/util/log";
import { COOKIE, type Gate } from "./gate";
import { grantOf, incomingOf } from "./grant";

export const signInRequest = z.strictObject({ token: z.string("is required") });
export const mintRequest = z.strictObject({
  label: words(100),
  card,
  lifetime: duration(1000, "5y"),
});

/** Signing in and out, and embed tokens. */
export function accessRoutes(gate: Gate, log: Logger): Hono {
  const { server, auth } = gate.config;
  const cookie = (c: Context) => ({
    path: server.basePath || "/",
    httpOnly: true,
    sameSite: "Lax" as const,
    // The browser knows best: over plain http, as through a tunnel, it would drop a Secure cookie.
    secure: (
      c.req.header("origin") ??
      c.req.header("x-forwarded-proto") ??
      server.publicUrl
    )?.startsWith("https"),
  });

  const app = new Hono();
  app.get("/session", (c) => {
    const { id, expiresAt, ...grant } = grantOf(c);
    return c.json({
      mode: gate.mode,
      ...grant,
      expiresAt: id === undefined || expiresAt === undefined ? undefined : isoTime(expiresAt),
      frameAncestors: server.frameAncestors,
    } satisfies Session);
  });

  app.post("/session", async (c) => {
    if (auth?.mode !== "token") {
      throw new HttpError(409, `there is no signing in here, since auth.mode is ${gate.mode}`);
    }
    const { token } = await readJson(c, signInRequest);
    if (!gate.isToken(incomingOf(c), token.trim())) throw new HttpError(401, "the token is wrong");
    const secret = await gate.signIns.begin(auth.sessionLifetime);
    setCookie(c, COOKIE, secret, { ...cookie(c), maxAge: Math.ceil(auth.sessionLifetime / 1000) });
    return c.body(null, 204);
  });

  app.delete("/session", async (c) => {
    const id = gate.signInOf(incomingOf(c))?.id;
    if (id !== undefined) await gate.signIns.end(id).then(() => gate.ended(id));
    deleteCookie(c, COOKIE, cookie(c));
    return c.body(null, 204);
  });

  app.get("/embed-tokens", (c) => c.json({ tokens: gate.embedTokens.list() }));

  app.post("/embed-tokens", async (c) => {
    const { lifetime, ...about } = await readJson(c, mintRequest);
    const createdBy = grantOf(c).user;
    const minted = await gate.embedTokens.mint({ ...about, createdBy }, lifetime);
    log.info({ id: minted.id, card: minted.card, by: createdBy }, "an embed token was minted");
    return c.json(minted, 201);
  });

  app.delete("/embed-tokens/:id", async (c) => {
    const id = c.req.param("id");
    await gate.embedTokens.revoke(id);
    gate.ended(id);
    log.info({ id, by: grantOf(c).user }, "an embed token was revoked");
    return c.body(null, 204);
  });
  return app;
}
