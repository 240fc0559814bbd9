import { setImmediate as nextTurn } from "node:timers/promises";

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
