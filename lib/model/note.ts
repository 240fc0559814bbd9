import { z } from "zod";
import { time } from "./fields";

export const NOTE_LIMITS = { text: 4000, author: 100 };

/** A person's words about a moment, or about a range when it has a `to`. */
export const note = z.strictObject({
  id: z.string(),
  from: time,
  to: time.optional(),
  text: z.string(),
  author: z.string(),
  /** Whoever last changed it, if that was not its author. */
  editedBy: z.string().optional(),
  /** When it was last changed. No two versions of a note have the same. */
  writtenAt: time,
});
export type Note = z.infer<typeof note>;

export function signatureOf({ author, editedBy }: Note): string {
  return editedBy === undefined ? author : `${author} (edited by ${editedBy})`;
}
