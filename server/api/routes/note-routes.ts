import { randomUUID } from "node:crypto";
import type { Context, Hono } from "hono";
import { z } from "zod";
import { isoTime } from "@/lib/model/fields";
import { note as noteSchema, NOTE_LIMITS, type Note } from "@/lib/model/note";
import type { Incidents } from "@/server/queries/incidents/incidents";
import type { Recorder } from "@/server/recorder/recorder";
import type { NoteRecords } from "@/server/store/records";
import { authorOf } from "../access/caller";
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

/** Writes the notes of the server's own history. They are read with the rest of a recording. */
export function noteRoutes(notes: NoteRecords, recorder: Recorder, incidents: Incidents): Hono {
  async function replace(before: Note | undefined, after: Note | undefined): Promise<void> {
    if (after) await notes.put(after);
    else if (before) await notes.remove(before.id);
    await incidents.renote(before, after).finally(() => recorder.emit({ type: "notes.changed" }));
  }

  async function put(c: Context, draft: z.output<typeof noteDraft>, before?: Note): Promise<Note> {
    const { from, to, text, author } = draft;
    const when = {
      from: isoTime(from),
      to: to === undefined || to === from ? undefined : isoTime(to),
    };
    const note = {
      id: before?.id ?? randomUUID(),
      ...when,
      text,
      author: authorOf(c, author),
      writtenAt: isoTime(recorder.clock.now()),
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
      body: noteDraft,
      answer: noteSchema,
      handle: async ({ c, id, body }) => put(c, body, await existing(id)),
    }),
    "DELETE /notes/:id": route({
      summary: "Delete a note",
      handle: async ({ id }) => replace(await existing(id), undefined),
    }),
  });
}
