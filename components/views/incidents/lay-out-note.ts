/** A first line longer than this is prose, and no heading. */
const LONGEST_HEADING = 80;
/** Up to three words and a colon, as in "Look at: the lanes". */
const LABELLED = /^(\p{L}+(?: \p{L}+){0,2}:) (.*)$/u;

export interface NoteLine {
  label?: string;
  text: string;
}

export interface NoteLayout {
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
