import { setTimeout as sleep } from "node:timers/promises";

/** Counts from 0, with a pause before each round. It ends only by throwing, when aborted. */
export async function* rounds(pauseMs: number, signal: AbortSignal): AsyncGenerator<number> {
  for (let round = 0; ; round++) {
    await sleep(pauseMs, undefined, { signal });
    yield round;
  }
}

/** Whose turn it is in this round. */
export function inTurn<Item>(items: readonly Item[], round: number): Item {
  const item = items[round % items.length];
  if (item === undefined) throw new Error("There is nothing to take turns");
  return item;
}
