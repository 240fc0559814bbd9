import { useMutation } from "@tanstack/react-query";
import { MessageSquarePlus, Pencil, Trash2 } from "lucide-react";
import { Popover } from "radix-ui";
import { useEffect, useRef } from "react";
import { setParams, useParam } from "@/components/data/address/address";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { useReplay } from "@/components/data/replay/use-replay";
import { useDraft } from "@/components/data/use-draft";
import { createSend, useSend } from "@/components/data/use-send";
import { useSession } from "@/components/data/use-session";
import { Popup } from "@/components/ui/controls";
import { cx } from "@/components/ui/cx";
import { Fetched } from "@/components/ui/fetched";
import { useKeys } from "@/components/ui/keys";
import { Failure } from "@/components/ui/notice";
import { Panel } from "@/components/ui/panel";
import { signatureOf, type Note } from "@/lib/model/note";
import { formatTime } from "@/lib/util/format";
import { intervalOf, type Interval } from "@/lib/util/interval";
import { NoteForm, type NoteDraft } from "./note-form";
import type { useNotes } from "./use-notes";

interface NotesPanelProps {
  notes: ReturnType<typeof useNotes>;
  /** The moment or the range that a new note is about. */
  target: Pick<NoteDraft, "from" | "to">;
  /** Brings a time into view, if it is not. */
  reveal?: (time: Interval) => void;
  today: number;
  go: (at: number) => void;
}

export function NotesPanel({ notes, target, reveal, ...rest }: NotesPanelProps) {
  const role = useSession()?.role;
  const replay = useReplay();
  const canEdit = replay.canEdit && role === "editor";
  const [draft, setDraft] = useDraft<NoteDraft>(`note ${replay.incident ?? ""}`);
  const add = () => setDraft(draft ?? { ...target, text: "", send: createSend() });
  useKeys(({ key }) => (key === "n" && canEdit ? add : undefined));

  function edit(note: Note) {
    const { from, to } = intervalOf(note);
    const when = { from, to: to > from ? to : undefined };
    setDraft(draft ?? { ...when, text: note.text, original: note, send: createSend() });
  }

  function show(saved: Note) {
    reveal?.(intervalOf(saved));
    setParams({ note: saved.id });
  }

  const aside = (
    // Neither Escape nor a stray click closes it, since that would lose the text.
    <Popover.Root open={draft !== undefined}>
      <Popover.Trigger className="button" title="Add a note (n)" onClick={add}>
        <MessageSquarePlus aria-hidden className="size-3.5" />
        Add a note
      </Popover.Trigger>
      <Popup
        label={draft?.original ? "Edit the note" : "New note"}
        side="top"
        style={{ width: "min(30rem, 100vw - 1.5rem)" }}
      >
        {draft && <NoteForm draft={draft} onChange={setDraft} onSaved={show} />}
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
        <span className="mr-2 font-medium">{signatureOf(note)}</span> {note.text}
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
  const send = useSend();
  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: () => send("DELETE", `notes/${encodeURIComponent(id)}`),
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
