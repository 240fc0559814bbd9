import { z } from "zod";
import { time } from "../model/fields";
import { card } from "./cards/card";

export const SIGN_IN_PATH = "/sign-in";

/** `GET /api/v1/session`: who the server takes the caller for. */
export const session = z.object({
  mode: z.enum(["none", "token", "proxy"]),
  role: z.enum(["viewer", "editor", "embed"]),
  /** Only a proxy knows it. */
  user: z.string().optional(),
  expiresAt: time.optional(),
  /** All that an embed token may see. */
  card: card.optional(),
  /** The origins that may frame the pages. */
  frameAncestors: z.array(z.string()),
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
export const signInRefusal = z.object({ mode: session.shape.mode, detail: z.string().optional() });
export type SignInRefusal = z.infer<typeof signInRefusal>;
