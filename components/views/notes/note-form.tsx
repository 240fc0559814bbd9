import { useMutation } from "@tanstack/react-query";
import { useRef, useState, type KeyboardEvent, type SyntheticEvent } from "react";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { useKept } from "@/components/data/replay/use-kept";
import { useReplay } from "@/components/data/replay/use-replay";
import { ErrorAnswer } from "@/components/data/stream/fetch-api";
import { useLiveLink } from "@/components/data/stream/use-live";
import type { Send } from "@/components/data/use-send";
import { Failure } from "@/components/ui/notice";
import { isoTime } from "@/lib/model/fields";
import { signatureOf, type Note } from "@/lib/model/note";
import { formatTime, type TimeZone } from "@/lib/util/format";
import { floorTo, type Interval } from "@/lib/util/interval";
import { useSignature } from "../alerts/use-signature";
import { TimeField } from "../timeline/time-field";
import { useNotes } from "./use-notes";

/** A note being written. */
export interface NoteDraft {
  from: number;
  to?: number;
  text: string;
  /** The note that is being edited, as it was when the editing began. */
  original?: Note;
  send: Send;
}

interface Props {
  draft: NoteDraft;
  /** Gives nothing once the draft is saved or given up. */
  onChange: (draft?: NoteDraft) => void;
  onSaved: (saved: Note) => void;
}

/** It closes only when the note is saved or given up, so a failure never loses the text. */
export function NoteForm({ draft, onChange, onSaved }: Props) {
  const { text, from, to, original, send } = draft;
  const { field, sign } = useSignature();
  const [zone] = useTimeZone();
  const link = useLiveLink();
  const { data: kept } = useKept(useReplay().incident);
  const incident = kept?.incident && kept;
  const latest = useNotes({ from: -Infinity, to: Infinity }).data?.find(
    ({ id }) => id === original?.id,
  );
  const form = useRef<HTMLFormElement>(null);
  const [isGone, setGone] = useState(false);

  async function save(replaced: Note | undefined): Promise<Note> {
    const now = link.status === "connecting" ? Infinity : link.now;
    const fault = whyUnreachable(draft, now, incident, zone);
    if (fault !== undefined) throw new Error(fault);
    // A time is typed to the second, and an incident starts partway through one.
    const reach = (at: number) => (incident && (to ?? from) < incident.from ? incident.from : at);
    const when = { from: isoTime(reach(from)), to: to && isoTime(reach(to)) };
    const body = { ...when, text, author: sign() };
    if (!replaced || isGone) return send<Note>("POST", "notes", body);
    const route = `notes/${encodeURIComponent(replaced.id)}`;
    return send<Note>("PUT", route, { ...body, replaces: replaced.writtenAt }).catch(
      (error: unknown) => {
        if (!(error instanceof ErrorAnswer && error.status === 404)) throw error;
        // Someone has deleted it meanwhile, and these words must not go with it.
        setGone(true);
        return save(undefined);
      },
    );
  }
  const { mutate, isPending, error } = useMutation({
    mutationFn: save,
    onSuccess(saved) {
      // The view may have been left meanwhile, and another must keep its address.
      if (form.current) onSaved(saved);
      onChange(undefined);
    },
  });
  const theirs = error instanceof ErrorAnswer && error.status === 409 ? latest : undefined;

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (!isPending) mutate(original);
  }

  function submitOnEnter(event: KeyboardEvent<HTMLFormElement>) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
      event.currentTarget.requestSubmit();
  }

  return (
    <form ref={form} onSubmit={submit} onKeyDown={submitOnEnter} className="space-y-3">
      <label className="block text-xs text-muted">
        Note
        <textarea
          autoFocus
          required
          rows={4}
          value={text}
          onChange={(event) => onChange({ ...draft, text: event.target.value })}
          className="mt-1 block w-full rounded-md border bg-surface px-2 py-1.5 text-sm text-ink"
        />
      </label>
      <div className="flex gap-3 max-sm:flex-col">
        <TimeField
          label="At"
          required
          value={from}
          onChange={(at = from) => onChange({ ...draft, from: at })}
        />
        <TimeField
          label="Until, for a range"
          value={to}
          onChange={(at) => onChange({ ...draft, to: at })}
        />
      </div>
      {field}
      {error && (
        <Failure lead="The note was not saved." error={error}>
          {theirs && (
            <>
              It now reads:
              <blockquote
                tabIndex={0}
                className="my-1.5 max-h-24 overflow-y-auto border-l-2 pl-2 whitespace-pre-wrap"
              >
                <span className="mr-1 font-medium">{signatureOf(theirs)}</span> {theirs.text}
              </blockquote>
              <button type="button" className="button" onClick={() => mutate(theirs)}>
                Replace it with mine
              </button>
            </>
          )}
        </Failure>
      )}
      <div className="flex justify-end gap-2">
        <button type="button" className="button" onClick={() => onChange(undefined)}>
          Cancel
        </button>
        <button className="button-primary">{isPending ? "Saving…" : "Save note"}</button>
      </div>
    </form>
  );
}

/** Why a note with these times could not be found again where it is being written. */
function whyUnreachable(
  { from, to = from }: NoteDraft,
  now: number,
  incident: Interval | undefined,
  zone: TimeZone,
): string | undefined {
  const time = (at: number) => formatTime(at, zone, 0);
  if (to < from) return "Its end is before its start.";
  if (from > now + 1000) return `${time(from)} is in the future: it is now ${time(now)}.`;
  if (incident && (to < floorTo(incident.from, 1000) || from > incident.to)) {
    return `${time(from)} is outside this incident, which runs from ${time(incident.from)} to ${time(incident.to)}.`;
  }
  return undefined;
}
