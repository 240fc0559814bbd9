import { pino } from "pino";
import { onTestFinished } from "vitest";
import { parseConfig } from "@/server/config/parse-config";
import { serve } from "@/server/serve";
import { scratchForTest } from "./scratch-for-test";

/** The whole server but its pages, on a free port, until the test ends. */
export async function serveForTest(config = {}, { dir = scratchForTest() } = {}) {
  const stopper = new AbortController();
  const logged = [];
  const parse = (data) => parseConfig({ server: { port: 0 }, ...data }, { dir });
  const { url, closed, reload } = await serve(parse(config), {
    log: pino({}, { write: (line) => logged.push(line) }),
    signal: stopper.signal,
    pages: (_request, response) => response.end("a page"),
  });
  const stop = () => {
    stopper.abort();
    return closed;
  };
  onTestFinished(stop);

  const get = async (path) => (await fetch(`${url}/api/v1/${path}`)).json();
  return {
    url,
    dir,
    logged,
    stop,
    reload: (next) => reload(parse(next)),
    get,
    state: () => get("state"),
    /** Every event of the given types, or of all. */
    async events(...types) {
      const events = [];
      for (;;) {
        const page = await get(`events?after=${events.at(-1)?.seq ?? 0}`);
        if (page.events.length === 0) break;
        events.push(...page.events);
      }
      return events.filter(({ type }) => types.length === 0 || types.includes(type));
    },
  };
}
