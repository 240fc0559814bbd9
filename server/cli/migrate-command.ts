import { plural } from "@/lib/util/format";
import { copyFolder } from "../replicas/copy-folder";
import { createLog } from "../util/log";
import type { Flags } from "./apply-flags";
import { loadConfig } from "./load-config";

const PROGRESS_MS = 5000;

export async function migrateCommand(flags: Flags): Promise<void> {
  const { history } = await loadConfig(flags, { dir: process.cwd(), env: process.env });
  const { dir, postgres: url } = history;
  if (url === undefined) throw new Error("set history.postgres to the database to copy into");

  let toldAt = performance.now();
  function onProgress(events: number): void {
    if (performance.now() - toldAt < PROGRESS_MS) return;
    toldAt = performance.now();
    console.log(`${plural(events, "event")} so far`);
  }
  const copied = await copyFolder({ dir, url, log: createLog(), onProgress });
  if (copied === "already") {
    console.log(`${dir} has already been copied.`);
    return;
  }
  const { events, notes, incidents } = copied;
  console.log(
    `Copied ${dir}: ${plural(events, "event")}, ${plural(notes, "note")} and ${plural(incidents, "incident")}, with the silences, tokens, sign-ins and alerts. The replicas can start.`,
  );
}
