import { expect, test } from "vitest";
import { isoTime } from "@/lib/model/fields";
import { ask } from "@/test/ask";
import { serveForTest } from "@/test/serve-for-test";

async function serverWithNote() {
  const server = await serveForTest();
  const body = { from: (await server.state()).at, text: "Seen", author: "on call" };
  const write = (more) => ask(server, "POST /api/v1/notes", { body: { ...body, ...more } });
  const { body: note } = await write();
  const edit = (more) =>
    ask(server, `PUT /api/v1/notes/${note.id}`, { body: { ...body, ...more } });
  return { server, note, write, edit };
}

test("of two edits of one version, one is refused, and the note keeps its author", async () => {
  const { server, note, edit } = await serverWithNote();
  const answers = await Promise.all(
    ["network", "storage"].map((author) =>
      edit({ author, text: author, replaces: note.writtenAt }),
    ),
  );
  const [kept, refused] = answers.sort((a, b) => a.status - b.status);
  expect(kept.body).toMatchObject({ author: "on call", editedBy: kept.body.text });
  expect(refused.body).toMatchObject({
    status: 409,
    detail: expect.stringContaining(`changed by ${kept.body.text}`),
  });
  expect((await server.get("notes")).notes).toEqual([kept.body]);

  // A client that names no version replaces whichever there is.
  const { status, body } = await edit({ text: "Mine again" });
  expect([status, body.author, body.editedBy]).toEqual([200, "on call", undefined]);
});

test("a note cannot begin in the future, though it may end there", async () => {
  const { write, edit } = await serverWithNote();
  const later = isoTime(Date.now() + 3_600_000);
  for (const send of [write, edit]) {
    expect((await send({ from: later })).body.detail).toContain("must not be in the future");
    expect((await send({ to: later })).body.to).toBe(later);
  }
});
