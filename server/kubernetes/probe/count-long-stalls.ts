import type { Observer } from "../../observer/observer";
import { every } from "../../signals";

/** A shorter stall only extends the timeout. After a longer one, even an answer is out of date. */
const LONG_STALL_MS = 1000;
const LOOK_MS = 500;

/**
 * Gives how many long stalls there have been so far. Short ones must not add up: an API server
 * takes seconds to say that its etcd is gone, and a busy machine would void every such answer.
 */
export function countLongStalls(observer: Pick<Observer, "lostMs">, signal: AbortSignal) {
  let lost = observer.lostMs();
  let count = 0;
  function look(): number {
    const before = lost;
    lost = observer.lostMs();
    if (lost - before >= LONG_STALL_MS) count++;
    return count;
  }
  every(LOOK_MS, signal, look);
  return look;
}
