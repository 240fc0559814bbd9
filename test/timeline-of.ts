import { reduce } from "@/lib/core/reduce";
import { emptyState, toSnapshot } from "@/lib/core/state";
import { createApi } from "@/server/api/create-api";
import { recordingRoutes } from "@/server/api/routes/recording-routes";
import { memoryJournal } from "@/server/store/sqlite-journal";
import { second } from "./story";

/** The timeline routes over a story in a real journal, which ends `until` seconds in. */
export function timelineOf({ events }, until, { notes = [], checkpoints = [] } = {}) {
  const history = memoryJournal();
  history.append({ events });
  const states = [reduce(emptyState, events.slice(0, 1)), ...checkpoints];
  history.load({ notes, checkpoints: states.map(toSnapshot) });
  const extent = { from: second(0), to: second(until) };
  const routes = recordingRoutes(() => ({ history, extent, latest: () => emptyState }));
  const api = createApi([routes], () => undefined);

  function request(route, { from = 0, to = until, ...rest } = {}) {
    const iso = (seconds) => new Date(second(seconds)).toISOString();
    return api.request(
      `/api/v1/${route}?${new URLSearchParams({ from: iso(from), to: iso(to), ...rest })}`,
    );
  }
  return { history, request, get: async (params?) => (await request("timeline", params)).json() };
}
