import { useMutation } from "@tanstack/react-query";
import { MessageSquarePlus, Pencil, Trash2 } from "lucide-react";
import { Popover } from "radix-ui";
import { useEffect, useRef, useState, type KeyboardEvent, type SyntheticEvent } from "react";
import { setParams, useParam } from "@/components/data/address/address";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { useReplay } from "@/components/data/replay/use-replay";
import { ErrorAnswer, sendApi } from "@/components/data/stream/fetch-api";
import { rememberAuthor, rememberedAuthor, useSession } from "@/components/data/use-session";
import { Popup } from "@/components/ui/controls";
import { cx } from "@/components/ui/cx";
import { Fetched } from "@/components/ui/fetched";
import { useKeys } from "@/components/ui/keys";
import { Failure } from "@/components/ui/notice";
import { Panel } from "@/components/ui/panel";
import { isoTime } from "@/lib/model/fields";
import { NOTE_LIMITS, type Note } from "@/lib/model/note";
import { formatTime } from "@/lib/util/format";
import { intervalOf } from "@/lib/util/interval";
import { TimeField } from "../timeline/time-field";
import type { useNotes } from "./use-notes";

interface NotesPanelProps {
  notes: ReturnType<typeof useNotes>;
  /** The moment or the range that a new note is about. */
  target: Draft;
  today: number;
  go: (at: number) => void;
}

export function NotesPanel({ notes, target, ...rest }: NotesPanelProps) {
  const role = useSession()?.role;
  const canEdit = useReplay().canEdit && role === "editor";
  const [draft, setDraft] = useState<Draft>();
  const add = () => setDraft(draft ?? target);
  useKeys(({ key }) => (key === "n" && canEdit ? add : undefined));

  function edit(note: Note) {
    const { from, to } = intervalOf(note);
    setDraft(draft ?? { ...note, from, to: to > from ? to : undefined });
  }

  function close(saved?: Note) {
    if (saved) setParams({ note: saved.id });
    setDraft(undefined);
  }

  const aside = (
    // Neither Escape nor a stray click closes it, since that would lose the text.
    <Popover.Root open={draft !== undefined}>
      <Popover.Trigger className="button" title="Add a note (n)" onClick={add}>
        <MessageSquarePlus aria-hidden className="size-3.5" />
        Add a note
      </Popover.Trigger>
      <Popup
        label={draft?.id ? "Edit the note" : "New note"}
        side="top"
        style={{ width: "min(30rem, 100vw - 1.5rem)" }}
      >
        {draft && <NoteForm draft={draft} onDone={close} />}
      </Popup>
    </Popover.Root>
  );

  return (
    <Panel
      title="Notes"
      className="shrink-0 xl:max-h-36"
      aside={canEdit ? aside : role && <span className="pr-2 text-xs text-muted">Read-only</span>}
    >
      <div tabIndex={0} className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">
        <Fetched query={{ ...notes, isRefetching: false }} what="the notes">
          {(all) =>
            all.length === 0 ? (
              <p className="px-4 py-2 text-muted">
                No notes in this range.
                {canEdit && " A new one goes on the cursor or the selection."}
              </p>
            ) : (
              <ul className="divide-y">
                {all.map((note) => (
                  <Row key={note.id} note={note} onEdit={canEdit ? edit : undefined} {...rest} />
                ))}
              </ul>
            )
          }
        </Fetched>
      </div>
    </Panel>
  );
}

interface RowProps extends Pick<NotesPanelProps, "today" | "go"> {
  note: Note;
  onEdit?: (note: Note) => void;
}

function Row({ note, today, go, onEdit }: RowProps) {
  const [zone] = useTimeZone();
  const { from, to } = intervalOf(note);
  const isChosen = useParam("note") === note.id;
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isChosen) row.current?.scrollIntoView({ block: "nearest" });
  }, [isChosen]);

  return (
    <li
      ref={row}
      className={cx(
        "flex items-start gap-x-3 py-1 pr-2 pl-4 max-sm:flex-wrap",
        isChosen && "bg-sunken",
      )}
    >
      <button
        className="shrink-0 text-xs leading-7 text-muted hover:underline"
        title="Go to this moment"
        onClick={() => go(from)}
      >
        {formatTime(from, zone, today)}
        {to > from && ` to ${formatTime(to, zone, from)}`}
      </button>
      <p className="min-w-0 flex-1 py-1 wrap-anywhere whitespace-pre-wrap max-sm:order-last max-sm:basis-full">
        <span className="mr-2 font-medium">{note.author}</span> {note.text}
      </p>
      {onEdit && (
        <div className="ml-auto flex">
          <button aria-label="Edit the note" className={quiet} onClick={() => onEdit(note)}>
            <Pencil aria-hidden className="size-3.5" />
          </button>
          <Delete id={note.id} />
        </div>
      )}
    </li>
  );
}

const quiet = "grid size-7 place-items-center rounded-md text-muted hover:bg-line hover:text-ink";

function Delete({ id }: { id: string }) {
  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: () => sendApi("DELETE", `notes/${encodeURIComponent(id)}`),
  });
  return (
    <Popover.Root onOpenChange={reset}>
      <Popover.Trigger aria-label="Delete the note" className={quiet}>
        <Trash2 aria-hidden className="size-3.5" />
      </Popover.Trigger>
      <Popup label="Delete the note">
        <p>Delete this note for everyone? It cannot be brought back.</p>
        {error && <Failure lead="The note was not deleted." error={error} />}
        <div className="flex justify-end gap-2">
          <Popover.Close className="button">Keep it</Popover.Close>
          <button className="button-primary" disabled={isPending} onClick={() => mutate()}>
            Delete
          </button>
        </div>
      </Popup>
    </Popover.Root>
  );
}

/** A note being written. It has an `id` once the server has it. */
interface Draft {
  id?: string;
  from: number;
  to?: number;
  text?: string;
  author?: string;
}

const field = "mt-1 w-full rounded-md border bg-surface px-2 text-sm text-ink";

/** It closes only when the note is saved or given up, so a failure never loses the text. */
function NoteForm({ draft, onDone }: { draft: Draft; onDone: (saved?: Note) => void }) {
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
    if (error instanceof ErrorAnswer && error.status === 404) return save(undefined, body);
    throw error;
  });
}
