import { setImmediate as breathe } from "node:timers/promises";
import type { Steps } from "./steps";

const BREATHE_EVERY_MS = 8;

/** Lets the event loop run between steps, so that probes stay on time. */
export async function runGently<Result>(
  steps: Steps<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  for (let breathedAt = performance.now(); ;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() - breathedAt < BREATHE_EVERY_MS) continue;
    await breathe(undefined, { signal });
    breathedAt = performance.now();
  }
}
