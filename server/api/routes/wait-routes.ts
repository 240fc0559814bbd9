import type { Hono } from "hono";
import { waitSchema } from "@/lib/kinds/wait/wait";
import type { ServerWaits } from "@/server/sources/waits/server-waits";
import { waitRequest } from "./wait-request";
import { route, routes } from "../route";
import { listOf } from "./answers";

export function waitRoutes(waits: ServerWaits): Hono {
  return routes("Waits", {
    "GET /waits": route({
      summary: "Running and ended waits",
      answer: listOf("waits", waitSchema),
      handle: () => ({ waits: waits.list() }),
    }),
    "POST /waits": route({
      summary: "Start a wait",
      body: waitRequest,
      answer: waitSchema,
      status: 201,
      handle: ({ body }) => waits.start(body),
    }),
    "GET /waits/:id": route({
      summary: "One wait",
      answer: waitSchema,
      handle: ({ id }) => waits.get(id),
    }),
    "DELETE /waits/:id": route({
      summary: "Cancel a wait",
      answer: waitSchema,
      handle: ({ id }) => waits.cancel(id),
    }),
  });
}
