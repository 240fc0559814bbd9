import { setImmediate as nextTurn } from "node:timers/promises";
import type { Steps } from "@/lib/util/steps";

export { finish, type Steps } from "@/lib/util/steps";

const GIVE_WAY_EVERY_MS = 8;

/** Lets the event loop run between steps, so that probes stay on time. */
export async function runGently<Result>(
  steps: Steps<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  for (let gaveWayAt = performance.now(); ;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() - gaveWayAt < GIVE_WAY_EVERY_MS) continue;
    await nextTurn(undefined, { signal });
    gaveWayAt = performance.now();
  }
}

/** Lets timers, probes and requests run, in the middle of work that would hold them up. */
export async function giveWay(signal: AbortSignal): Promise<void> {
  await nextTurn();
  signal.throwIfAborted();
}

/** Calls `action` on each item, and gives way after every `size` of them. */
export async function inSlices<Item>(
  items: Iterable<Item>,
  { size, signal }: { size: number; signal: AbortSignal },
  action: (item: Item) => void,
): Promise<void> {
  let done = 0;
  for (const item of items) {
    action(item);
    if (++done % size === 0) await giveWay(signal);
  }
}

/** Gives a function that runs each piece of work once the one before it has settled. */
export function takingTurns() {
  let last: Promise<unknown> = Promise.resolve();
  return <Result>(work: () => Promise<Result>): Promise<Result> => {
    const result = last.then(work);
    last = result.catch(() => undefined);
    return result;
  };
}
