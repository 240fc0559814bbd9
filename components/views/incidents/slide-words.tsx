import { cx } from "@/components/ui/cx";
import { Time } from "@/components/ui/time";
import { isoTime } from "@/lib/model/fields";
import type { Slide } from "./slides";

/** From this length on, a note is set smaller so that it still fits. */
const LONG_NOTE = 140;
/** The same, for the lines under a heading. */
const MANY_LINES = 6;

export function SlideWords({ slide: { at, until, text, author } }: { slide: Slide }) {
  return (
    <section
      aria-label="Step"
      aria-live="polite"
      tabIndex={0}
      className="flex min-w-0 flex-col justify-center-safe gap-2 overflow-y-auto wrap-anywhere lg:min-h-[48%]"
    >
      <p data-tone="accent" className="text-lg font-medium text-tone">
        <Time at={isoTime(at)} />
        {until !== undefined && (
          <>
            {" "}
            to <Time at={isoTime(until)} />
          </>
        )}
      </p>
      <NoteText text={text} />
      <p className="text-base text-muted">
        {author ?? "From the record, as this incident has no notes"}
      </p>
    </section>
  );
}

/** A question with two labelled answers, which are set side by side. */
function isComparison(lines: NoteLine[]): boolean {
  return (
    lines.length === 3 && lines.every(({ label }, index) => (index === 0) === (label === undefined))
  );
}

function NoteText({ text }: { text: string }) {
  const layout = layOutNote(text);
  const strong = "font-semibold tracking-tight whitespace-pre-wrap";
  if (!layout) {
    return <p className={cx(strong, text.length < LONG_NOTE ? "text-3xl" : "text-xl")}>{text}</p>;
  }
  const size = layout.paragraphs.flat().length < MANY_LINES ? "text-lg" : "text-base";
  return (
    <>
      <h2 className={cx(strong, "text-2xl")}>{layout.heading}</h2>
      {layout.paragraphs.map((lines, index) => (
        <div
          key={index}
          className={cx(
            "leading-snug whitespace-pre-wrap",
            size,
            isComparison(lines) && "grid grid-cols-2 gap-x-4 *:first:col-span-2",
          )}
        >
          {lines.map(({ label, text }, line) => (
            <p key={line} className={cx(label === undefined && "font-medium")}>
              {label !== undefined && <span className="text-muted">{label} </span>}
              {text}
            </p>
          ))}
        </div>
      ))}
    </>
  );
}

/** A first line longer than this is prose, and no heading. */
const LONGEST_HEADING = 80;
/** Up to three words and a colon, as in "Look at: the lanes". */
const LABELLED = /^(\p{L}+(?: \p{L}+){0,2}:) (.*)$/u;

interface NoteLine {
  label?: string;
  text: string;
}

interface NoteLayout {
  heading: string;
  paragraphs: NoteLine[][];
}

/** The shape of a note that has a short first line and more below it. No word is changed. */
export function layOutNote(note: string): NoteLayout | undefined {
  const [heading = "", ...rest] = note.split("\n");
  const body = rest.join("\n").replace(/^\n+/, "");
  if (body === "" || heading.length > LONGEST_HEADING) return undefined;
  const paragraphs = body.split(/\n{2,}/).map((paragraph) =>
    paragraph.split("\n").map((line) => {
      const [, label, text = line] = LABELLED.exec(line) ?? [];
      return { label, text };
    }),
  );
  return { heading, paragraphs };
}
