import { randomUUID } from "node:crypto";
import { Hono, type Context } from "hono";
import { z } from "zod";
import { isoTime } from "@/lib/model";
import { NOTE_LIMITS, type Note } from "@/lib/note";
import type { Journal } from "../journal/journal";
import type { Recorder } from "../recorder/recorder";
import { readJson } from "./body";
import { Problem } from "./problem";
import { ALL_TIME, moment, words } from "./query";

const draft = z
  .object({
    from: moment,
    to: moment.optional(),
    text: words(NOTE_LIMITS.text),
    author: words(NOTE_LIMITS.author),
  })
  .refine(({ from, to = from }) => from <= to, { path: ["to"], error: "must not be before from" });

/** Writes the notes of the server's own history. They are read with the rest of a recording. */
export function noteRoutes(recorder: Recorder): Hono {
  function change(edit: (journal: Journal) => void): void {
    if (!recorder.archive.write(edit)) {
      const why = recorder.archive.outage?.error ?? "";
      throw new Problem(503, `the note was not kept, because recording has stopped: ${why}`);
    }
    recorder.emit({ type: "notes.changed" });
  }

  async function put(c: Context, id: string): Promise<Note> {
    const { from, to, ...written } = await readJson(c, draft);
    const when = {
      from: isoTime(from),
      to: to === undefined || to === from ? undefined : isoTime(to),
    };
    const note = { id, ...when, ...written, writtenAt: isoTime(recorder.clock.now()) };
    change((journal) => journal.putNote(note));
    return note;
  }

  function existing(id: string): string {
    if (
      recorder
        .history()
        .notes(ALL_TIME)
        .some((note) => note.id === id)
    )
      return id;
    throw new Problem(404, `there is no note "${id}"`);
  }

  const app = new Hono();
  app
    .post("/notes", async (c) => c.json(await put(c, randomUUID()), 201))
    .put("/notes/:id", async (c) => c.json(await put(c, existing(c.req.param("id")))))
    .delete("/notes/:id", (c) => {
      const id = existing(c.req.param("id"));
      change((journal) => journal.deleteNote(id));
      return c.body(null, 204);
    });
  return app;
}
