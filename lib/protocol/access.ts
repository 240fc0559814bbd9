import { z } from "zod";
import { time } from "../model/fields";
import { card } from "./cards/card";

export const SIGN_IN_PATH = "/sign-in";
/** Under `oidc`: leads to the provider, and afterwards to the page in `?next=`. */
export const OIDC_START_PATH = `${SIGN_IN_PATH}/start`;
export const OIDC_CALLBACK_PATH = `${SIGN_IN_PATH}/callback`;

/** `GET /api/v1/session`: who the server takes the caller for. */
export const session = z.object({
  mode: z.enum(["none", "token", "proxy", "oidc"]),
  role: z.enum(["viewer", "editor", "embed"]),
  /** As a proxy or an identity provider gives it. */
  user: z.string().optional(),
  expiresAt: time.optional(),
  /** All that an embed token may see. */
  card: card.optional(),
  /** The origins that may frame the pages. */
  frameAncestors: z.array(z.string()),
  /** Where others reach the server, with the base path. */
  publicUrl: z.string().optional(),
});
export type Session = z.infer<typeof session>;

/** An embed token as it is listed. Its secret is told once, as `token`, when it is minted. */
export const embedToken = z.object({
  id: z.string(),
  label: z.string(),
  card,
  createdBy: z.string().optional(),
  createdAt: time,
  expiresAt: time,
});
export type EmbedToken = z.infer<typeof embedToken>;

/** A request header that only the router sets, for the sign-in page. */
export const REFUSAL_HEADER = "x-watchglass-refusal";

/** Why a browser is kept out. One that came to the page while signed in has no `detail`. */
export const signInRefusal = z.object({
  mode: session.shape.mode,
  detail: z.string().optional(),
  /** The page that it was after, below the base path. */
  next: z.string(),
  /** It has tried to sign in, and `detail` says why that did not work. */
  hasFailed: z.boolean(),
});
export type SignInRefusal = z.infer<typeof signInRefusal>;
