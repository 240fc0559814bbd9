import type { ObjectCache } from "../watch/object-cache";
import { WatchLoop, type WatchOptions } from "../watch/watch-loop";

/** The watches that are running, so that their objects can be paged. */
export class Watches {
  private readonly caches = new Map<string, ObjectCache>();

  async run<Value>(options: WatchOptions<Value>, signal: AbortSignal): Promise<void> {
    const loop = new WatchLoop(options);
    this.caches.set(options.id, loop.cache);
    await loop.run(signal);
    this.caches.delete(options.id);
  }

  cacheOf(id: string): ObjectCache | undefined {
    return this.caches.get(id);
  }
}
