import type { Hono } from "hono";
import { z } from "zod";
import type { State } from "@/lib/core/state";
import { splitKey } from "@/lib/kinds/wait/split-key";
import { WAIT_LIMITS, waitRow, type Wait } from "@/lib/kinds/wait/wait";
import { duration } from "@/server/config/duration";
import type { Recorder } from "@/server/recorder/recorder";
import { NAMESPACE, OBJECT_NAME } from "@/server/sources/waits/run-wait";
import { waitIn, type WaitRequest } from "@/server/sources/waits/server-waits";
import { words } from "../query";
import { route, routes } from "../route";
import { listOf } from "@/lib/protocol/answers";

const KEY_RULE = "must be namespace/name, or the name alone for an object with no namespace";
const FOR_RULE = `must be a --for form such as condition=Ready, or a list of 1 to ${WAIT_LIMITS.goals}`;

const waitRequest = z.strictObject({
  watch: z.string("is required: the id of a Kubernetes watch in /api/v1/state"),
  key: z.string(KEY_RULE).refine((key) => {
    const { namespace, name } = splitKey(key);
    return OBJECT_NAME.test(name) && (namespace === undefined || NAMESPACE.test(namespace));
  }, KEY_RULE),
  for: z.preprocess(
    (texts) => (typeof texts === "string" ? [texts] : texts),
    z
      .array(words(WAIT_LIMITS.goalLength), FOR_RULE)
      .min(1, FOR_RULE)
      .max(WAIT_LIMITS.goals, FOR_RULE),
  ),
  timeout: duration(0, WAIT_LIMITS.timeout).prefault("30s"),
});

/** These answer once what they did is committed, since a crash must not lose what was answered. */
export interface WaitControls {
  start(request: WaitRequest): Promise<Wait>;
  cancel(id: string): Promise<Wait>;
}

export function waitRoutes(waits: WaitControls, recorder: Recorder): Hono {
  const committed = () => recorder.whenCommitted().then(() => recorder.committed());
  const newestFirst = ({ waits: all }: State) =>
    [...all.values()].reverse().sort((a, b) => b.startedAt.localeCompare(a.startedAt));

  return routes("Waits", {
    "GET /waits": route({
      summary: "Running and ended waits",
      answer: listOf("waits", waitRow),
      handle: async () => ({ waits: newestFirst(await committed()) }),
    }),
    "POST /waits": route({
      summary: "Start a wait",
      body: waitRequest,
      answer: waitRow,
      status: 201,
      handle: ({ body }) => waits.start(body),
    }),
    "GET /waits/:id": route({
      summary: "One wait",
      answer: waitRow,
      handle: async ({ id }) => waitIn(await committed(), id),
    }),
    "DELETE /waits/:id": route({
      summary: "Cancel a wait",
      answer: waitRow,
      handle: ({ id }) => waits.cancel(id),
    }),
  });
}
