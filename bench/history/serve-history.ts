import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, open, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { binaryCache } from "@/lab/binaries";
import { SUMMARY_EDITION } from "@/lib/timeline/summary";
import { FORMAT_VERSION } from "@/server/store/migrate";
import { packageRoot, scratchDir } from "@/server/util/folders";
import type { BenchContext } from "../harness/benchmark";
import { startServer } from "../harness/start-server";
import { writeWeek } from "./write-week";

type Written = Awaited<ReturnType<typeof writeWeek>>;

/** The real server, on its own copy of a history of so many events. */
export async function serveHistory(events: number, context: BenchContext, config: object = {}) {
  const kept = await keptHistory(events, context.signal);
  const { path: dir, remove } = scratchDir("history");
  context.teardown.add(remove);
  await copyFile(join(kept, "history.db"), join(dir, "history.db"));
  // Or the server's first sync would wait for all of the copy to reach the disk.
  const copy = await open(join(dir, "history.db"));
  await copy.sync().finally(() => copy.close());
  const written = JSON.parse(await readFile(join(kept, "written.json"), "utf8")) as Written;
  const history = { dir, retention: "3650d", maxSize: "16GiB" };
  return { server: await startServer({ ...config, history }, context, dir), written };
}

/** A month takes minutes to write, so it is kept until its recipe or the stored format changes. */
async function keptHistory(events: number, signal: AbortSignal): Promise<string> {
  const recipe = await Promise.all(
    ["simulation.ts", "write-week.ts"].map((name) =>
      readFile(join(packageRoot(), "bench", "history", name), "utf8"),
    ),
  );
  const edition = hash("sha256", [FORMAT_VERSION, SUMMARY_EDITION, ...recipe].join()).slice(0, 12);
  const shelf = join(binaryCache(process.env), "..", "histories", String(Math.round(events)));
  const home = join(shelf, edition);
  if (existsSync(home)) return home;

  await rm(shelf, { recursive: true, force: true });
  await mkdir(shelf, { recursive: true });
  const dir = await mkdtemp(`${home}-`);
  await writeFile(join(dir, "written.json"), JSON.stringify(await writeWeek(dir, events, signal)));
  await rename(dir, home);
  return home;
}
