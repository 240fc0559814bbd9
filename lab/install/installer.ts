import { onAbort } from "@/server/util/signals";
import type { LabBinary } from "../binaries";
import { spawnTethered } from "../process";

/** One way to get the lab's binaries. */
export interface Installer {
  name: string;
  /** Works only in the empty folder `dir`, and gives the folder in it that holds the binaries. */
  fetchInto: (dir: string, wanted: LabBinary[], signal: AbortSignal) => Promise<string>;
}

/** Runs a command in `dir` to its end, and rejects with its last words if it fails. */
export async function runIn(dir: string, binary: string, args: string[], signal: AbortSignal) {
  const started = await spawnTethered(binary, args, dir);
  const unlink = onAbort(signal, () => started.signal("SIGKILL"));
  const code = await started.exited;
  unlink();
  signal.throwIfAborted();
  if (code !== 0) throw new Error(`${binary} failed:\n${started.lastLines()}`);
}
