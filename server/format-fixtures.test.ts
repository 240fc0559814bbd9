import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import expected from "@/test/data/format-v1/states.json";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";

// These files were written by format version 1. They never change: a later format migrates them.
const fixture = (name) => readFileSync(join("test/data/format-v1", name));

async function expectReplay(server, prefix) {
  for (const { at, ...state } of expected.states) {
    expect(await server.get(`${prefix}state?at=${at}`)).toMatchObject(state);
  }
  const { at, watch, objects } = expected.objects;
  expect(await server.get(`${prefix}objects?watch=${watch}&at=${at}`)).toMatchObject({ objects });
  expect(await server.get(`${prefix}notes`)).toMatchObject({ notes: expected.notes });
  const { id, from, to, points } = expected.series;
  expect(await server.get(`${prefix}series?id=${id}&from=${from}&to=${to}`)).toMatchObject({
    points,
  });
}

test("a version 1 database opens whole, and is recorded on", async () => {
  const dir = scratchForTest();
  mkdirSync(join(dir, "data"));
  writeFileSync(join(dir, "data", "history.db"), gunzipSync(fixture("history.db.gz")));
  const server = await serveForTest({ history: { retention: "3650d" } }, { dir });

  await expectReplay(server, "");
  const events = await server.events();
  expect(events.length).toBeGreaterThan(expected.events);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
});

test("a version 1 incident file opens whole", async () => {
  const server = await serveForTest();
  const body = fixture("incident.watchglass");
  const answer = await fetch(`${server.url}/api/v1/incidents`, { method: "POST", body });
  const { id, title } = await answer.json();

  expect(title).toBe("A node fails, a watch resyncs and an API server drains");
  await expectReplay(server, `incidents/${id}/`);
});
