import { useQuery } from "@tanstack/react-query";
import { fetchFrame } from "@/components/data/replay/frame";
import { useRecording } from "@/components/data/replay/use-replay";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { describeEvent, healthEvents, withFormerUpstreams } from "@/lib/core/describe";
import type { RecordedEvent } from "@/lib/core/events";
import type { State } from "@/lib/core/state";
import { signatureOf, type Note } from "@/lib/model/note";
import type { EventsPage } from "@/lib/protocol/answers";
import { plural } from "@/lib/util/format";
import type { Interval } from "@/lib/util/interval";
import { useNotes } from "../notes/use-notes";

/** Changes this close after another are one step. */
const TOGETHER_MS = 1000;

/** One step of a presentation. */
export interface Slide {
  at: number;
  /** The end of a note on a range. */
  until?: number;
  text: string;
  author?: string;
}

/** The notes, in the order of what they tell. One that began before the incident opens it. */
export function noteSlides(notes: readonly Note[], incident: Interval): Slide[] {
  return notes
    .toSorted((a, b) => a.from.localeCompare(b.from) || a.writtenAt.localeCompare(b.writtenAt))
    .map((note) => ({
      at: Math.max(Date.parse(note.from), incident.from),
      until: note.to === undefined ? undefined : Date.parse(note.to),
      text: note.text,
      author: signatureOf(note),
    }));
}

/** For an incident with no notes: its start, each change of health, and its end. */
export function changeSlides(
  events: readonly RecordedEvent[],
  upstreams: State["upstreams"],
  { from, to }: Interval,
): Slide[] {
  const bursts: { began: number; at: number; text: string; more: number }[] = [];
  for (const event of events) {
    const told = describeEvent(event, upstreams);
    if (!told) continue;
    const at = Date.parse(event.at);
    const last = bursts.at(-1);
    if (last && at - last.began < TOGETHER_MS) Object.assign(last, { at, more: last.more + 1 });
    else bursts.push({ began: at, at, text: `${told.subject} ${told.happened}`, more: 0 });
  }
  return [
    { at: from, text: "As it stood at the start" },
    ...bursts.map(({ at, text, more }) => ({
      at,
      text: more === 0 ? text : `${text}, with ${plural(more, "more change")}`,
    })),
    { at: to, text: "As it stood at the end" },
  ];
}

/** The steps of the present incident: its notes, or failing those its changes of health. */
export function useSlides(incident: Interval) {
  const recording = useRecording();
  const { key, path } = recording;
  const notes = useNotes(incident);
  const hasNone = notes.data?.length === 0;
  const changes = useQuery({
    queryKey: queryKeys.replayed(key, "slides", incident),
    enabled: hasNone,
    queryFn: async ({ signal }): Promise<Slide[]> => {
      const eventsOf = async (type: string) =>
        (await fetchApi<EventsPage>(path("events"), { type }, signal)).events;
      const [events, configured, atStart, atEnd] = await Promise.all([
        eventsOf(healthEvents.join(",")),
        eventsOf("upstream.configured"),
        fetchFrame(recording, { at: incident.from }, signal),
        fetchFrame(recording, {}, signal),
      ]);
      const earlier = [...atStart.state.upstreams.values()];
      const all = withFormerUpstreams(atEnd.state.upstreams, [...configured, ...events], earlier);
      return changeSlides(events, all, incident);
    },
  });
  const { error, isRefetching, refetch } = hasNone ? changes : notes;
  const data = hasNone ? changes.data : notes.data && noteSlides(notes.data, incident);
  return { data, error, isRefetching, refetch };
}
