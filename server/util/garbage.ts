import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const LEEWAY = { bytes: 12 * 2 ** 20, share: 0.25 };

/**
 * V8 lets old garbage grow to more than all that is alive, and only a flag of the whole process says
 * how far. Long work that leaves much of it calls this often, to keep its own thread's heap small.
 */
export function garbageLimiter(): () => void {
  let collect: (() => void) | undefined;
  let alive = Infinity;
  return () => {
    const used = oldBytes();
    alive = Math.min(alive, used);
    if (used - alive < Math.max(LEEWAY.bytes, LEEWAY.share * alive)) return;
    if (!collect) {
      setFlagsFromString("--expose-gc");
      collect = runInNewContext("gc") as () => void;
    }
    collect();
    alive = oldBytes();
  };
}

function oldBytes(): number {
  return getHeapSpaceStatistics()
    .filter(({ space_name: name }) => name === "old_space" || name === "large_object_space")
    .reduce((sum, space) => sum + space.space_used_size, 0);
}
