import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";
import { readIncident } from "@/test/incident-files";
import { fakeSecret } from "../demo/shop";
import { scenarios } from "./scenarios";

const ids = [
  "lab-forgotten-node",
  "lab-silent-watch",
  "lab-false-offline",
  "lab-full-etcd",
  "lab-stale-gateway",
];
const fileOf = (id) => readFileSync(`recordings/${id}.watchglass`);
const send = (server, method, path, body) =>
  fetch(`${server.url}/api/v1/${path}`, { method, body });

const keyEvents = {
  "forgotten-node": [
    { type: "node.status", to: "unhealthy" },
    { type: "watch.resynced", cause: "compacted", deleted: 2 },
    { type: "finding.raised", kind: "forgotten_state" },
  ],
  "silent-watch": [
    { type: "wait.ended", outcome: "met" },
    { type: "wait.ended", outcome: "deleted" },
    { type: "watch.status", to: "failed", error: expect.stringContaining("403") },
    { type: "watch.status", from: "failed", to: "live" },
  ],
  "full-etcd": [
    { type: "etcd.observed", alarms: ["NOSPACE"] },
    { type: "cluster.writes", status: "failing" },
    { type: "cluster.writes", recovered: true },
  ],
  "stale-gateway": [
    { type: "gateway.config", status: "stale", reachesEtcd: false },
    { type: "gateway.config", status: "current", reachesEtcd: true },
  ],
  "false-offline": [
    { type: "cluster.observed", observed: "draining", ready: "True" },
    { type: "cluster.observed", ready: "False", failedChecks: expect.arrayContaining(["etcd"]) },
  ],
};

describe.each(scenarios.map(({ outline }) => outline))("the recording of $id", (outline) => {
  const file = () => fileOf(`lab-${outline.id}`);

  test("holds the scenario's key events, and no gap", async () => {
    const { events, gaps } = (await readIncident(file())).slice;
    expect(gaps).toEqual([]);
    for (const event of keyEvents[outline.id]) {
      expect(events).toContainEqual(expect.objectContaining(event));
    }
  });

  test("imports under its label, with each step and the figures as notes", async () => {
    const server = await serveForTest();
    const imported = await (await send(server, "POST", "incidents", file())).json();
    expect(imported).toMatchObject({
      origin: "imported",
      title: `Lab recording: ${outline.title}`,
    });

    const { notes } = await server.get(`incidents/${imported.id}/notes`);
    expect(notes.map(({ text }) => text.split("\n")[0])).toEqual([
      outline.title,
      ...outline.steps.map(({ title }, index) => `${index + 1}. ${title}`),
      "Counted in this run",
    ]);
    for (const { text } of notes.slice(1, -1))
      expect(text).toMatch(/Look at: [^]+Why it matters: /);
    expect(notes.at(-1).text).toMatch(/\nNaive: .*\d.*\nOurs: /);
    expect(notes.at(-1).text).not.toContain("ended early");
  });

  test("holds no secret, and no path or host of the machine that made it", () => {
    const text = gunzipSync(file()).toString();
    expect(text).not.toContain(fakeSecret);
    expect(text).not.toMatch(/-----BEGIN|LS0tLS1CRUdJT|eyJhbGci/);
    expect(text).not.toMatch(/(?<![\w/])\/(tmp|home|root|Users|var|private|usr|opt)\//);
    const hosts = text.match(/(?<=:\/\/)[^/:"\\]+|\b\d+(\.\d+){3}\b/g);
    expect([...new Set(hosts)]).toEqual(["127.0.0.1"]);
  });
});

test("a server lists the recordings after the user's own, and refuses to delete one", async () => {
  const server = await serveForTest();
  const own = await (await send(server, "POST", "incidents", fileOf(ids[0]))).json();
  const refusal = await send(server, "DELETE", `incidents/${ids[0]}`);
  expect(await refusal.json()).toMatchObject({
    status: 403,
    detail: expect.stringContaining("is a lab recording"),
  });
  expect(await server.get("incidents")).toEqual({
    incidents: [own, ...ids.map((id) => expect.objectContaining({ id, origin: "lab" }))],
    unreadable: [],
  });
});

test("a note on the time of a recording does not go into it", async () => {
  const server = await serveForTest();
  const before = [fileOf(ids[0]), await server.get(`incidents/${ids[0]}/notes`)];
  const { from } = await server.get(`incidents/${ids[0]}`);
  const note = JSON.stringify({ from, text: "mine", author: "on call" });
  expect((await send(server, "POST", "notes", note)).status).toBe(201);
  expect([fileOf(ids[0]), await server.get(`incidents/${ids[0]}/notes`)]).toEqual(before);
});

test("a user's file with a recording's name is theirs, until they delete it", async () => {
  const dir = scratchForTest();
  const folder = join(dir, "data", "incidents");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${ids[0]}.watchglass`), fileOf(ids[1]));
  const server = await serveForTest({}, { dir });
  const { title } = await server.get(`incidents/${ids[1]}`);
  expect(await server.get(`incidents/${ids[0]}`)).toMatchObject({ origin: "imported", title });

  expect((await send(server, "DELETE", `incidents/${ids[0]}`)).status).toBe(204);
  const shipped = await server.get(`incidents/${ids[0]}`);
  expect(shipped.origin).toBe("lab");
  expect(shipped.title).not.toBe(title);
});
