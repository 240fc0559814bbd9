import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { Socket } from "node:net";
import { tmpdir } from "node:os";

/** The folder with our package.json, whether this runs from the source or from the bundle. */
export function packageRoot(dir = import.meta.dirname): string {
  return existsSync(join(dir, "package.json")) || dir === dirname(dir)
    ? dir
    : packageRoot(dirname(dir));
}

export interface ScratchDir {
  path: string;
  remove: () => Promise<void>;
}

// `read` fails when our end of the pipe closes with no line sent, as it does however we die. The
// pause lets the processes that write in the folder die first.
const reaper = 'read -r _ || { sleep 1; rm -rf "$1"; }';

/** A private temporary folder that is removed even if this process gets SIGKILL. */
export function scratchDir(name: string, parent = tmpdir()): ScratchDir {
  const path = join(parent, `watchglass-${name}-${randomBytes(6).toString("hex")}`);
  mkdirSync(path, { mode: 0o700 });
  const child = spawn("/bin/sh", ["-c", reaper, "watchglass-reaper", path], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.unref();
  if (child.stdin instanceof Socket) child.stdin.unref();

  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
      child.kill("SIGKILL");
    },
  };
}
