import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration } from "@/lib/util/format";

const LOOK_MS = 25;
/** Far more than any step needs, so that only a real failure meets it. */
const PATIENCE_MS = 60_000;

/** Resolves with the first truthy result of `look`, or fails naming what never came. */
export async function until<Found>(
  what: string,
  look: () => Found | Promise<Found>,
  signal: AbortSignal,
  patienceMs = PATIENCE_MS,
): Promise<NonNullable<Found>> {
  const limit = performance.now() + patienceMs;
  for (;;) {
    const found = await look();
    if (found) return found;
    if (performance.now() > limit) {
      throw new Error(`waited ${formatDuration(patienceMs)} in vain for ${what}`);
    }
    await sleep(LOOK_MS, undefined, { signal });
  }
}
