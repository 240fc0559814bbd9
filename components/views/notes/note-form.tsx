import { useMutation } from "@tanstack/react-query";
import { useState, type KeyboardEvent, type SyntheticEvent } from "react";
import { rememberAuthor, rememberedAuthor } from "@/components/data/remembered-author";
import { Refusal, sendApi } from "@/components/data/stream/fetch-api";
import { useSession } from "@/components/data/use-session";
import { Failure } from "@/components/ui/failure";
import { isoTime } from "@/lib/model/fields";
import { NOTE_LIMITS, type Note } from "@/lib/model/note";
import { TimeField } from "../timeline/time-field";

/** A note being written. It has an `id` once the server has it. */
export interface Draft {
  id?: string;
  from: number;
  to?: number;
  text?: string;
  author?: string;
}

const field = "mt-1 w-full rounded-md border bg-surface px-2 text-sm text-ink";

/** It closes only when the note is saved or given up, so a failure never loses the text. */
export function NoteForm({ draft, onDone }: { draft: Draft; onDone: (saved?: Note) => void }) {
  const user = useSession()?.user;
  const [text, setText] = useState(draft.text ?? "");
  const [author, setAuthor] = useState(() => draft.author ?? rememberedAuthor());
  const [from, setFrom] = useState(draft.from);
  const [to, setTo] = useState(draft.to);
  const { mutate, isPending, error } = useMutation({
    mutationFn: () =>
      save(draft.id, {
        text,
        author: user === undefined ? author : undefined,
        from: isoTime(from),
        to: to === undefined ? undefined : isoTime(to),
      }),
    onSuccess(saved) {
      if (draft.id === undefined && user === undefined) rememberAuthor(saved.author);
      onDone(saved);
    },
  });

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (!isPending) mutate();
  }

  function submitOnEnter(event: KeyboardEvent<HTMLFormElement>) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
      event.currentTarget.requestSubmit();
  }

  return (
    <form onSubmit={submit} onKeyDown={submitOnEnter} className="space-y-3">
      <label className="block text-xs text-muted">
        Note
        <textarea
          autoFocus
          required
          rows={4}
          value={text}
          onChange={(event) => setText(event.target.value)}
          className={`${field} block py-1.5`}
        />
      </label>
      <div className="flex gap-3 max-sm:flex-col">
        <TimeField label="At" required start={from} onChange={(at = draft.from) => setFrom(at)} />
        <TimeField label="Until, for a range" start={to} onChange={setTo} />
      </div>
      {user === undefined ? (
        <label className="block text-xs text-muted">
          Author
          <input
            required
            autoComplete="name"
            maxLength={NOTE_LIMITS.author}
            value={author}
            onChange={(event) => setAuthor(event.target.value)}
            className={`${field} h-8`}
          />
        </label>
      ) : (
        <p className="text-xs wrap-anywhere text-muted">It will be signed {user}.</p>
      )}
      {error && <Failure lead="The note was not saved." error={error} />}
      <div className="flex justify-end gap-2">
        <button type="button" className="button" onClick={() => onDone()}>
          Cancel
        </button>
        <button className="button-primary">{isPending ? "Saving…" : "Save note"}</button>
      </div>
    </form>
  );
}

async function save(id: string | undefined, body: object): Promise<Note> {
  if (id === undefined) return sendApi<Note>("POST", "notes", body);
  return sendApi<Note>("PUT", `notes/${encodeURIComponent(id)}`, body).catch((error: unknown) => {
    // Someone has deleted it meanwhile, and these words must not go with it.
    if (error instanceof Refusal && error.status === 404) return save(undefined, body);
    throw error;
  });
}
