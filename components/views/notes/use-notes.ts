import { useQuery } from "@tanstack/react-query";
import { useCallback } from "react";
import { useRecording } from "@/components/data/replay/use-replay";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import type { Note } from "@/lib/model/note";
import { intervalOf, type Interval } from "@/lib/util/interval";

/** The notes that touch a range, oldest first. They are few, so all are fetched once. */
export function useNotes({ from, to }: Interval) {
  const { key, path } = useRecording();
  return useQuery({
    queryKey: [...queryKeys.notes, key],
    queryFn: async ({ signal }) =>
      (await fetchApi<{ notes: Note[] }>(path("notes"), {}, signal)).notes,
    select: useCallback(
      (notes: Note[]) =>
        notes.filter((note) => intervalOf(note).to >= from && intervalOf(note).from <= to),
      [from, to],
    ),
  });
}
