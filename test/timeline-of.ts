import { reduce } from "@/lib/core/reduce";
import { emptyState, toSnapshot } from "@/lib/core/state";
import { noFilter } from "@/lib/timeline/timeline";
import { createApi } from "@/server/api/create-api";
import { recordingRoutes } from "@/server/api/routes/recording-routes";
import { loadIncident } from "@/server/queries/incidents/load-incident";
import { answer } from "@/server/queries/questions";
import { buildTimeline } from "@/server/queries/timeline/build-timeline";
import { memoryJournal } from "@/server/store/sqlite-journal";
import { exported } from "./incident-files";
import { second } from "./story";

/** The timeline routes over a story in a real journal, which ends `until` seconds in. */
export function timelineOf({ events }, until, { notes = [], checkpoints = [] } = {}) {
  const history = memoryJournal();
  history.append({ events });
  const states = [reduce(emptyState, events.slice(0, 1)), ...checkpoints];
  history.load({ notes, checkpoints: states.map(toSnapshot) });
  const extent = { from: second(0), to: second(until) };
  const recording = { history, extent, latest: () => emptyState };
  const ask = (question, signal) => answer(recording, question, signal);
  const routes = recordingRoutes(() => ({ extent, ask }));
  const api = createApi([routes], () => undefined);

  function request(route, { from = 0, to = until, ...rest } = {}) {
    const iso = (seconds) => new Date(second(seconds)).toISOString();
    return api.request(
      `/api/v1/${route}?${new URLSearchParams({ from: iso(from), to: iso(to), ...rest })}`,
    );
  }
  return { history, request, get: async (params?) => (await request("timeline", params)).json() };
}

/** Batches in a real journal, with a checkpoint after every so many. */
export function recordingOf(batches, every) {
  const history = memoryJournal();
  let state = emptyState;
  batches.forEach((events, index) => {
    state = reduce(state, events);
    history.append({ events, checkpoint: index % every === 0 ? state : undefined });
  });
  const extent = { from: second(0), to: Date.parse(state.at) + 1000 };
  return { history, extent, latest: () => state };
}

/** A range, exported to a file and opened again. */
export async function throughFile(recording, range = recording.extent) {
  return loadIncident(await exported(recording, range));
}

export function timelineIn(recording, range) {
  const limits = { entries: 500, perSlot: 500, changesPerSlot: 500 };
  const request = { ...range, buckets: 20, filter: noFilter, limits };
  return buildTimeline(recording, request, new AbortController().signal);
}
