import { pino } from "pino";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { eventSchema } from "@/lib/core/events";
import { snapshotSchema } from "@/lib/core/state";
import { parseConfig } from "@/server/config/parse-config";
import { serve } from "@/server/serve";
import { scratchForTest } from "./scratch-for-test";

/** The whole server but its pages, on a free port, until the test ends. */
export async function serveForTest(config = {}, { dir = scratchForTest() } = {}) {
  const stopper = new AbortController();
  const logged = [];
  const parse = (data) => parseConfig({ ...data, server: { port: 0, ...data.server } }, { dir });
  const { url, closed, reload } = await serve(parse(config), {
    log: pino({}, { write: (line) => logged.push(line) }),
    signal: stopper.signal,
    pages: (request, response) => response.end(`a page: ${request.url}`),
  });
  const headers = config.auth?.token && { authorization: `Bearer ${config.auth.token}` };
  const get = async (path) => (await fetch(`${url}/api/v1/${path}`, { headers })).json();
  const state = () => get("state");

  /** Every event of the given types, or of all. */
  async function events(...types) {
    const all = [];
    for (;;) {
      const page = await get(`events?after=${all.at(-1)?.seq ?? 0}`);
      if (page.events.length === 0) break;
      all.push(...page.events);
    }
    return all.filter(({ type }) => types.length === 0 || types.includes(type));
  }

  /** What fails its schema could be exported but never imported, so every test checks all of it. */
  async function stop() {
    const recorded = stopper.signal.aborted ? undefined : [await state(), await events()];
    stopper.abort();
    await closed;
    if (recorded) z.tuple([snapshotSchema, z.array(eventSchema)]).parse(recorded);
  }
  onTestFinished(stop);

  return { url, dir, logged, stop, get, state, events, reload: (next) => reload(parse(next)) };
}
