import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Hono } from "hono";
import { expect, test } from "vitest";
import { ask } from "@/test/ask";
import { serveForTest } from "@/test/serve-for-test";
import { setCaller } from "./access/caller";
import { HttpError } from "./http-error";
import { RecentWrites } from "./idempotency";

const auth = {
  mode: "proxy",
  token: "for-the-test-only",
  trustedProxies: "127.0.0.1",
  editorGroups: "*",
};
const as = (user, key, body) => ({ "x-forwarded-user": user, "idempotency-key": key, body });
const silence = { subject: "*", duration: "1h", reason: "Upgrade" };

test("a write that is sent three times at once under one key is done once", async () => {
  const server = await serveForTest({ auth });
  const { from, to } = await server.get("extent");
  const writes = [
    ["notes", { from, text: "Seen" }, "notes"],
    ["silences", silence, "silences"],
    ["embed-tokens", { label: "A", card: { view: "watches" }, lifetime: "1h" }, "tokens"],
    ["incidents/save", { title: "Start", from, to }, "incidents"],
  ];
  for (const [route, body, list] of writes) {
    const send = () => ask(server, `POST /api/v1/${route}`, as("first", route, body));
    const answers = await Promise.all([send(), send(), send()]);
    for (const answer of answers)
      expect(answer).toMatchObject({ status: 201, body: answers[0].body });
    expect(answers.filter(({ headers }) => headers["idempotent-replayed"])).toHaveLength(2);
    const listed = (await ask(server, `GET /api/v1/${route.split("/")[0]}`, as("first", route)))
      .body[list];
    expect(listed.filter(({ origin }) => origin !== "lab")).toHaveLength(1);
  }
});

test("a key is its caller's own, stands for one request, and is free again after a refusal", async () => {
  const server = await serveForTest({ auth });
  const send = (...how) => ask(server, "POST /api/v1/silences", as(...how));

  expect((await send("first", "k", { ...silence, reason: "" })).status).toBe(400);
  const { body: first } = await send("first", "k", silence);
  expect((await send("second", "k", silence)).body).toMatchObject({ author: "second" });
  expect((await send("first", "k", { ...silence, duration: "2h" })).body).toMatchObject({
    status: 422,
    detail: expect.stringContaining("different request"),
  });
  const end = `POST /api/v1/silences/${first.id}/end`;
  expect((await ask(server, end, as("first", "k", silence))).status).toBe(422);
  expect((await send("first", "k".repeat(256), silence)).status).toBe(400);
  expect((await server.get("silences")).silences).toHaveLength(2);
});

test("without a key each write is done, and with one a repeated delete still succeeds", async () => {
  const server = await serveForTest();
  const body = { from: (await server.state()).at, text: "Seen", author: "on call" };
  await ask(server, "POST /api/v1/notes", { body });
  const { id } = (await ask(server, "POST /api/v1/notes", { body })).body;
  expect((await server.get("notes")).notes).toHaveLength(2);

  const remove = () => ask(server, `DELETE /api/v1/notes/${id}`, { "idempotency-key": "k" });
  expect([(await remove()).status, (await remove()).status]).toEqual([204, 204]);
});

/** A route that counts its writes, and keeps 2 keys for 100 ms. */
function counting(write = () => undefined) {
  const rig = { now: 0, writes: 0 };
  const recent = new RecentWrites({ keys: 2, ms: 100 }, () => rig.now);
  const app = new Hono()
    .post("/", (c) =>
      recent.once(c, Buffer.alloc(0), async () => (rig.writes++, write(), c.text("done"))),
    )
    .onError((error) => HttpError.from(error).toResponse());
  const incoming = {};
  setCaller(incoming, { role: "editor" });
  const send = (key) =>
    app.request("/", { method: "POST", headers: { "idempotency-key": key } }, { incoming });
  return Object.assign(rig, { send });
}

test("only the newest keys are kept, and only for so long", async () => {
  const rig = counting();
  for (const key of "abcbc") await rig.send(key);
  expect(rig.writes).toBe(3);
  await rig.send("a");
  expect(rig.writes).toBe(4);
  rig.now = 100;
  await rig.send("a");
  expect(rig.writes).toBe(5);
});

test("a write that failed halfway is not done again under its key", async () => {
  const rig = counting(() => {
    throw new Error("half done");
  });
  expect([(await rig.send("a")).status, (await rig.send("a")).status]).toEqual([500, 500]);
  expect(rig.writes).toBe(1);
});

test("a key outlives a restart, and what is kept of its answer holds no secret", async () => {
  const before = await serveForTest();
  const body = { label: "A", card: { view: "watches" }, lifetime: "1h" };
  const mint = (server) =>
    ask(server, "POST /api/v1/embed-tokens", { "idempotency-key": "k", body });
  const first = await mint(before);
  await before.stop();
  const kept = readFileSync(join(before.dir, "data", "recent-writes.json"), "utf8");
  const { sealed } = JSON.parse(kept).items[0];
  expect(kept + Buffer.from(sealed, "base64").toString()).not.toContain(first.body.token);
  expect(await mint(await serveForTest({}, { dir: before.dir }))).toMatchObject({
    status: 201,
    headers: { "idempotent-replayed": "true" },
    body: first.body,
  });
});
