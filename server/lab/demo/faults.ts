import { setTimeout as sleep } from "node:timers/promises";
import type { LabApiServer } from "../api-server";
import type { Backend } from "../backend";
import type { DemoGateway } from "./gateway";

// Each fault is real, and is undone by the time it resolves.

export async function failNode(backend: Backend, forMs: number, signal: AbortSignal) {
  await backend.kill();
  await sleep(forMs, undefined, { signal });
  await backend.revive();
}

/** Compacts away what `write` does while the watch is cut off, so that it has to resync. */
export async function compactPastWatch(
  { link, etcd }: DemoGateway,
  write: () => Promise<void>,
  signal: AbortSignal,
) {
  link.cut();
  try {
    await write();
    // Long enough for a viewer to see the watch retrying.
    await sleep(2500, undefined, { signal });
    await etcd.compact();
  } finally {
    link.heal();
  }
}

/** The server fails `/readyz` and serves on through its shutdown delay, exits, and starts again. */
export async function drainApiServer(api: LabApiServer) {
  await api.drain();
  await api.start();
}
