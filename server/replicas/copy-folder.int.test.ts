import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { pino } from "pino";
import { expect, test } from "vitest";
import { emptyDatabase, replicaForTest } from "@/test/replicas";
import { runBin } from "@/test/run-bin";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";
import { copyFolder } from "./copy-folder";

const history = { retention: "100y" };

/** What the last release left in its data folder, and what a server of today answers from it. */
async function releasedFolder() {
  const home = scratchForTest();
  const dir = join(home, "data");
  cpSync("test/data/release-fdc3383/folder", dir, { recursive: true });
  writeFileSync(join(dir, "history.db"), gunzipSync(readFileSync(join(dir, "history.db.gz"))));
  const server = await serveForTest({ history }, { dir: home });
  const events = await server.events();
  const moments = events.filter((_, index) => index % Math.ceil(events.length / 8) === 5);
  const paths = ["notes", "silences", "embed-tokens", "incidents"];
  for (const { at } of moments) {
    paths.push(`state?at=${at}`);
    for (const { id } of (await server.get(`state?at=${at}`)).watches) {
      const hour = `from=${at}&to=${new Date(Date.parse(at) + 3_600_000).toISOString()}`;
      paths.push(`objects?watch=${id}&at=${at}`, `series?id=watch-revision:${id}&${hour}`);
    }
  }
  const answersOf = (from) => Promise.all(paths.map((path) => from.get(path)));
  const answers = await answersOf(server);
  await server.stop();
  return { home, dir, events, answers, answersOf };
}

test("a copy that was cut short keeps replicas out, and a second run makes it whole", async () => {
  const { home, dir, events, answers, answersOf } = await releasedFolder();
  const { url } = await emptyDatabase();
  const onProgress = () => {
    throw new Error("cut short");
  };
  const log = pino({ level: "silent" });
  await expect(copyFolder({ dir, url, log, onProgress })).rejects.toThrow("cut short");
  await expect(replicaForTest(url)).rejects.toThrow("run `watchglass migrate` to its end");

  writeFileSync(join(home, "w.yaml"), JSON.stringify({ history: { postgres: url } }));
  const migrate = () => runBin(["migrate", "--config", "w.yaml"], home).ended;
  expect(await migrate()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("2 incidents"),
  });

  const replica = await replicaForTest(url, { history });
  await expect.poll(async () => (await replica.events()).slice(0, events.length)).toEqual(events);
  await expect.poll(() => answersOf(replica)).toEqual(answers);
  expect(await migrate()).toMatchObject({ code: 0, stdout: expect.stringContaining("already") });
});

test("a database with a history of its own is left alone", async () => {
  const { url } = await emptyDatabase();
  await (await replicaForTest(url)).stop();
  const other = await serveForTest();
  await other.stop();
  await expect(copyFolder({ dir: join(other.dir, "data"), url })).rejects.toThrow(
    "already holds another history",
  );
});
