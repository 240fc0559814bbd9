import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runWatch } from "@/test/run-watch";
import { scratchForTest } from "@/test/scratch-for-test";
import { FileSource } from "./file-source";
import { readObjects } from "./read-objects";

const routes = (...ids) =>
  `routes:\n${ids.map((id) => `  - { id: ${id}, uri: /${id} }\n`).join("")}#END\n`;

function watchFile(file, graceMs = 60_000) {
  const source = new FileSource(
    file,
    () => new Map(watch.objects().map((each) => [each.key, each])),
    { pollMs: 10, graceMs },
  );
  const watch = runWatch(source, { auditMs: Infinity, maxPauseMs: 10 });
  return watch;
}

test("it follows a write in place, a rename and a ConfigMap's swap of symlinks", async () => {
  const dir = scratchForTest();
  const mount = (version, text) => {
    mkdirSync(join(dir, version));
    writeFileSync(join(dir, version, "apisix.yaml"), text);
    symlinkSync(version, join(dir, "..next"));
    renameSync(join(dir, "..next"), join(dir, "..data"));
  };
  const file = join(dir, "apisix.yaml");
  mount("..1", routes("a"));
  symlinkSync("..data/apisix.yaml", file);
  const watch = watchFile(file);
  await watch.until("live");

  mount("..2", routes("a", "b"));
  await expect.poll(watch.changes).toHaveLength(1);
  writeFileSync(file, routes("a", "b").replace("/b", "/c"));
  await expect.poll(watch.changes).toHaveLength(2);
  writeFileSync(join(dir, "new"), routes("a"));
  renameSync(join(dir, "new"), file);
  await expect
    .poll(watch.changes)
    .toEqual(["added /routes/b", "modified /routes/b", "deleted /routes/b"]);
  expect(watch.statuses().map(({ to }) => to)).toEqual(["live"]);
});

test("a half-written or missing file changes nothing, and is told of once if it stays so", async () => {
  const file = join(scratchForTest(), "apisix.yaml");
  writeFileSync(file, routes("a", "b"));
  const watch = watchFile(file, 100);
  await watch.until("live");
  writeFileSync(file, routes("a").replace("#END", ""));
  await expect.poll(watch.errors).toEqual([expect.stringContaining("does not end with #END")]);
  rmSync(file);
  await expect.poll(() => watch.errors().at(-1)).toContain("does not exist");
  writeFileSync(file, routes("a", "b", "c"));
  await expect.poll(watch.changes).toEqual(["added /routes/c"]);
  await watch.until("live");
});

async function read(text, name = "apisix.yaml") {
  const file = join(scratchForTest(), name);
  writeFileSync(file, text);
  const objects = await readObjects(file);
  return Object.fromEntries([...objects].map(([key, value]) => [key, JSON.parse(value)]));
}

test("objects get the keys that the gateway gives them, whatever the line ends", async () => {
  const text = `\uFEFF
x: &base { uri: /a, enable_websocket: no }
routes: [{ <<: *base }, { id: 7, uri: /old }, { id: 7, uri: \${{PATH:=hunter2}} }]
consumers: [{ username: jack }]
services:
#END`;
  expect(await read(text.replaceAll("\n", "\r\n"))).toEqual({
    "/routes/arr_1": { uri: "/a", enable_websocket: false },
    "/routes/arr_2": { id: 7, uri: "/old" },
    "/routes/7": { id: 7, uri: "${{PATH}}" },
    "/consumers/jack": { username: "jack" },
  });
  expect(await read('{ "routes": [{ "id": "a" }] }', "apisix.json")).toEqual({
    "/routes/a": { id: "a" },
  });
});

test.each([
  ["routes:\n  - key: 'hunter2\n#END", "apisix.yaml", /not valid YAML: .* line \d/],
  ["routes: { id: hunter2 }\n#END", "apisix.yaml", /list under routes/],
  ["routes: [&a { id: 1, hunter2: *a }]\n#END", "apisix.yaml", /alias/],
  [Buffer.from("routes: []\n#END", "utf16le"), "apisix.yaml", /UTF-8/],
  ['{ "routes": [{ "key": "hunter2"', "apisix.json", /not valid JSON/],
  ['{ "routes": [\n{ "key": "hunter2" }\n{}\n] }', "apisix.json", /JSON in line 3,/],
  ['{ "routes": [\r\n{ "key": "hunter2" },\r\n]\r\n}', "apisix.json", /JSON in line 3,/],
  ['{ "routes": [\n{ "key":\nhunter2\n}], "upstreams": [] }', "apisix.json", /JSON in line 3,/],
  [`${" ".repeat(2 * 2 ** 20)}#END`, "apisix.yaml", /larger than 2 MiB/],
])("bad file %# is refused with its cause, and is not quoted", async (text, name, cause) => {
  const { message } = await read(text, name).catch((error) => error);
  expect(message).toMatch(cause);
  expect(message).not.toContain("hunter2");
});

test("a file that is large enough for a thread of its own is read and refused as a small one is", async () => {
  const padding = `# ${"-".repeat(40_000)}\n`;
  expect(await read(padding + routes("a", "b"))).toEqual(await read(routes("a", "b")));
  await expect(read(`${padding}routes: { id: 1 }\n#END`)).rejects.toMatchObject({
    reason: "invalid",
    message: expect.stringMatching(/apisix.yaml must have a list under routes$/),
  });
});
