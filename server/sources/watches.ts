import type { Watch } from "@/lib/kinds/watch/watch";
import type { StoredObject } from "../store/journal";
import type { ObjectCache } from "./watch/object-cache";
import { WatchLoop, type WatchOptions } from "./watch/watch-loop";

/** Where a watch of this id stood when it last ran, if that was recorded whole. */
export type Recall = (id: string) => { watch: Watch; objects: StoredObject[] } | undefined;

/** The watches that are running. Each goes on from where the last one of its id and target stopped. */
export class Watches {
  private readonly caches = new Map<string, ObjectCache>();

  constructor(private readonly recall: Recall = () => undefined) {}

  async run<Value>(options: WatchOptions<Value>, signal: AbortSignal): Promise<void> {
    const { id } = options;
    const loop = this.create(options);
    this.caches.set(id, loop.cache);
    await loop.run(signal);
    if (this.caches.get(id) === loop.cache) this.caches.delete(id);
  }

  /** Apart from `run`, whose variables last as long as the watch does. */
  private create<Value>(options: WatchOptions<Value>): WatchLoop<Value> {
    const { id, spec } = options;
    const last = this.recall(id);
    const isSame = last?.watch.kind === spec.kind && last.watch.target === spec.target;
    const saved = isSame && last.watch.revision !== "0" ? last : undefined;
    return new WatchLoop({ ...options, saved });
  }

  cacheOf(id: string): ObjectCache | undefined {
    return this.caches.get(id);
  }

  contents(): Map<string, StoredObject[]> {
    return new Map([...this.caches].map(([id, cache]) => [id, [...cache.entries.values()]]));
  }
}
