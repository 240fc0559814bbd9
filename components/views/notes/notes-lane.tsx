import { MessageSquare } from "lucide-react";
import { cx } from "@/components/ui/cx";
import type { Note } from "@/lib/model/note";
import { intervalOf, lengthOf, type Interval } from "@/lib/util/interval";
import { leftOf, place } from "../timeline/geometry";

interface Props {
  notes: readonly Note[];
  range: Interval;
  onNote: (note: Note) => void;
}

/** Each note's words run up to the next note. A note on a range is underlined for its length. */
export function NotesLane({ notes, range, onNote }: Props) {
  return (
    <div data-tone="accent" className="relative h-5.5">
      {notes.map((note, index) => {
        const own = intervalOf(note);
        const from = Math.max(own.from, range.from);
        const next = notes[index + 1];
        const until = next ? Date.parse(next.from) : range.to;
        const share = Math.max(0, until - from) / lengthOf(range);
        const underline = place(own, range);
        const isAtEdge = (range.to - from) / lengthOf(range) < 0.04;
        return (
          <div key={note.id}>
            {underline && (
              <span
                style={underline}
                className="absolute -bottom-0.5 z-3 h-0.5 rounded-full bg-fill"
              />
            )}
            <button
              title={`${note.author}: ${note.text}`}
              onClick={() => onNote(note)}
              style={{ left: leftOf(from, range), maxWidth: `${100 * share}%` }}
              className={cx(
                "absolute top-0 z-3 flex h-5 min-w-5 items-center gap-1 overflow-hidden rounded-sm bg-[color-mix(in_srgb,var(--fill)_16%,var(--color-surface))] px-1 text-xs ring-1 ring-surface hover:z-4",
                isAtEdge && "-translate-x-1/2",
              )}
            >
              <MessageSquare aria-hidden className="size-3 shrink-0 text-tone" />
              <span className="truncate">{note.text}</span>
            </button>
          </div>
        );
      })}
    </div>
  );
}
