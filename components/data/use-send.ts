import { useState } from "react";
import { sendApi, Unconfirmed } from "./stream/fetch-api";

/** The second click of a double click can come after the first has been answered. */
const DOUBLE_CLICK_MS = 1000;

export type Send = <Answer = undefined>(
  method: "POST" | "PUT" | "DELETE",
  route: string,
  body?: object,
) => Promise<Answer>;

/**
 * Sends the writes of one form or button. The same write keeps its idempotency key until it is
 * known to be done, and for `lingerMs` more, so neither a retry nor a double click does it twice.
 * A form whose draft outlives it keeps this in the draft.
 */
export function createSend(lingerMs = DOUBLE_CLICK_MS): Send {
  let last: { write: string; key: string; until: number } | undefined;
  return async <Answer>(...[method, route, body]: Parameters<Send>) => {
    const write = JSON.stringify([method, route, body]);
    if (last?.write !== write || performance.now() >= last.until) {
      // Over plain http there is no `crypto.randomUUID`.
      last = { write, key: crypto.getRandomValues(new Uint32Array(4)).join("-"), until: Infinity };
    }
    const attempt = last;
    try {
      const answer = await sendApi<Answer>(method, route, body, attempt.key);
      attempt.until = performance.now() + lingerMs;
      return answer;
    } catch (error) {
      // Under this key, the server would only tell of the same failure again.
      if (error instanceof Unconfirmed && !error.isSafeToRepeat) attempt.until = 0;
      throw error;
    }
  };
}

export function useSend(lingerMs?: number): Send {
  return useState(() => createSend(lingerMs))[0];
}
