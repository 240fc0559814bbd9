import { useQuery } from "@tanstack/react-query";
import { useRecording } from "@/components/data/replay/use-replay";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-keys";
import { healthEvents } from "@/lib/core/describe";
import { fromSnapshot, type Snapshot } from "@/lib/core/state";
import type { EventsPage } from "@/lib/protocol/socket";
import type { Interval } from "@/lib/util/interval";
import { useNotes } from "../notes/use-notes";
import { changeSlides, noteSlides, type Slide } from "./slides";

/** The steps of the present incident: its notes, or failing those its changes of health. */
export function useSlides(incident: Interval) {
  const { key, path } = useRecording();
  const notes = useNotes(incident);
  const hasNone = notes.data?.length === 0;
  const changes = useQuery({
    queryKey: queryKeys.replayed(key, "slides", incident),
    enabled: hasNone,
    queryFn: async ({ signal }): Promise<Slide[]> => {
      const [{ events }, atEnd] = await Promise.all([
        fetchApi<EventsPage>(path("events"), { type: healthEvents.join(",") }, signal),
        fetchApi<Snapshot>(path("state"), {}, signal),
      ]);
      return changeSlides(events, fromSnapshot(atEnd).upstreams, incident);
    },
  });
  const { error, isRefetching, refetch } = hasNone ? changes : notes;
  const data = hasNone ? changes.data : notes.data && noteSlides(notes.data, incident);
  return { data, error, isRefetching, refetch };
}
