import { randomUUID } from "node:crypto";
import type { Context, Hono } from "hono";
import { z } from "zod";
import { isoTime } from "@/lib/model/fields";
import { note as noteSchema, NOTE_LIMITS, type Note } from "@/lib/model/note";
import type { Incidents } from "@/server/queries/incidents/incidents";
import type { Recorder } from "@/server/recorder/recorder";
import type { NoteRecords } from "@/server/store/records";
import { messageOf } from "@/server/util/errors";
import { takingTurns } from "@/server/util/steps";
import { authorOf, callerOf } from "../access/caller";
import { HttpError } from "../http-error";
import { moment, words } from "../query";
import { route, routes } from "../route";

const noteDraft = z
  .object({
    from: moment,
    to: moment.optional(),
    text: words(NOTE_LIMITS.text),
    author: words(NOTE_LIMITS.author).optional(),
  })
  .refine(({ from, to = from }) => from <= to, { path: ["to"], error: "must not be before from" });

/** `replaces` is the `writtenAt` of the version that was edited. */
const noteEdit = noteDraft.safeExtend({ replaces: moment.optional() });

/** A script dates its note by its own clock, which may run a little ahead of ours. */
const CLOCK_LEAD_MS = 60_000;

/** Writes the notes of the server's own history. They are read with the rest of a recording. */
export function noteRoutes(notes: NoteRecords, recorder: Recorder, incidents: Incidents): Hono {
  /** Nothing may come between reading a note and replacing it. */
  const inTurn = takingTurns();

  async function replace(before: Note | undefined, after: Note | undefined): Promise<void> {
    if (after) await notes.put(after, before);
    else if (before) await notes.remove(before.id);
    try {
      await incidents.renote(before, after);
    } catch (cause) {
      const why = `the note was changed in the history, but not in every saved incident: ${messageOf(cause)}`;
      throw new Error(why, { cause });
    } finally {
      recorder.emit({ type: "notes.changed" });
    }
  }

  async function put(c: Context, draft: z.output<typeof noteEdit>, before?: Note): Promise<Note> {
    const { from, to, text, replaces } = draft;
    const now = recorder.clock.now();
    const lastWritten = before ? Date.parse(before.writtenAt) : 0;
    if (before && replaces !== undefined && replaces !== lastWritten) {
      const who = before.editedBy ?? before.author;
      throw new HttpError(409, `this note was changed by ${who} while you were editing it`);
    }
    if (from > now + CLOCK_LEAD_MS && isoTime(from) !== before?.from) {
      throw new HttpError(400, `from must not be in the future: it is now ${isoTime(now)}`);
    }
    const author = before?.author ?? authorOf(c, draft.author);
    const editor = callerOf(c).user ?? draft.author;
    const note = {
      id: before?.id ?? randomUUID(),
      from: isoTime(from),
      to: to === undefined || to === from ? undefined : isoTime(to),
      text,
      author,
      editedBy: editor === author ? undefined : editor,
      writtenAt: isoTime(Math.max(now, lastWritten + 1)),
    };
    await replace(before, note);
    return note;
  }

  async function existing(id: string): Promise<Note> {
    const found = await notes.get(id);
    if (found) return found;
    throw new HttpError(404, `there is no note "${id}"`);
  }

  return routes("State and history", {
    "POST /notes": route({
      summary: "Write a note",
      body: noteDraft,
      answer: noteSchema,
      status: 201,
      handle: ({ c, body }) => put(c, body),
    }),
    "PUT /notes/:id": route({
      summary: "Change a note",
      body: noteEdit,
      answer: noteSchema,
      handle: ({ c, id, body }) => inTurn(async () => put(c, body, await existing(id))),
    }),
    "DELETE /notes/:id": route({
      summary: "Delete a note",
      handle: ({ id }) => inTurn(async () => replace(await existing(id), undefined)),
    }),
  });
}
