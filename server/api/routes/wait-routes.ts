import { Hono } from "hono";
import { readJson } from "../body";
import type { ServerWaits } from "@/server/sources/waits/server-waits";
import { waitRequest } from "@/server/sources/waits/wait-request";

export function waitRoutes(waits: ServerWaits): Hono {
  const app = new Hono();
  app.post("/waits", async (c) => c.json(waits.start(await readJson(c, waitRequest)), 201));
  app.get("/waits", (c) => c.json({ waits: waits.list() }));
  app.get("/waits/:id", (c) => c.json(waits.get(c.req.param("id"))));
  app.delete("/waits/:id", (c) => c.json(waits.cancel(c.req.param("id"))));
  return app;
}
