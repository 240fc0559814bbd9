import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 100;

/** Whether the condition came true in time. A miss is for the checkers to judge, not an error. */
export async function waitFor(
  condition: () => boolean | Promise<boolean>,
  limitMs: number,
  signal: AbortSignal,
): Promise<boolean> {
  const deadline = performance.now() + limitMs;
  while (!(await condition())) {
    if (performance.now() > deadline) return false;
    await sleep(POLL_MS, undefined, { signal });
  }
  return true;
}
