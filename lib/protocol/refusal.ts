import { z } from "zod";
import { session } from "./access";

/** A request header that only the router sets, for the sign-in page. */
export const REFUSAL_HEADER = "x-watchglass-refusal";

/** Why a browser is kept out. One that came to the page while signed in has no `detail`. */
export const refusal = z.object({ mode: session.shape.mode, detail: z.string().optional() });
export type Refusal = z.infer<typeof refusal>;
