import type { Hono } from "hono";
import { waitRow } from "@/lib/kinds/wait/wait";
import type { Recorder } from "@/server/recorder/recorder";
import type { ServerWaits } from "@/server/sources/waits/server-waits";
import { waitRequest } from "./wait-request";
import { route, routes } from "../route";
import { listOf } from "./answers";

export function waitRoutes(waits: ServerWaits, recorder: Recorder): Hono {
  /** The waits are read with their pending events, and a crash must not lose what was answered. */
  const onceCommitted = <Answer>(answer: Answer) => recorder.whenCommitted().then(() => answer);

  return routes("Waits", {
    "GET /waits": route({
      summary: "Running and ended waits",
      answer: listOf("waits", waitRow),
      handle: () => onceCommitted({ waits: waits.list() }),
    }),
    "POST /waits": route({
      summary: "Start a wait",
      body: waitRequest,
      answer: waitRow,
      status: 201,
      handle: ({ body }) => onceCommitted(waits.start(body)),
    }),
    "GET /waits/:id": route({
      summary: "One wait",
      answer: waitRow,
      handle: ({ id }) => onceCommitted(waits.get(id)),
    }),
    "DELETE /waits/:id": route({
      summary: "Cancel a wait",
      answer: waitRow,
      handle: ({ id }) => onceCommitted(waits.cancel(id)),
    }),
  });
}
