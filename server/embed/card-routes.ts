import { Hono } from "hono";
import type { Recording } from "../history/recording";

export function cardRoutes(_own: () => Recording): Hono {
  return new Hono();
}
