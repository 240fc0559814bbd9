import { isDeepStrictEqual } from "node:util";
import type { NodeReadiness } from "@/lib/kinds/cluster/cluster";
import { kubeSummary } from "@/lib/kinds/watch/kube-summary";
import type { WatchConfig } from "@/server/config/config";
import type { Consumer, Item, Update } from "@/server/sources/watch/source";

const MOST_NAMES = 10;
/** Every way in which kubectl takes the core group's nodes. */
const NODES = /^(no|nodes?)(\.(v1\.?)?)?$/i;

/** The watch to count a cluster's nodes by: one that sees them all, if there is one. */
export function nodeWatchOf(watches: readonly WatchConfig[]): WatchConfig | undefined {
  const onNodes = watches.filter(({ resource }) => NODES.test(resource));
  return onNodes.find((watch) => !isFiltered(watch)) ?? onNodes[0];
}

export function isFiltered({ name, labelSelector, fieldSelector }: WatchConfig): boolean {
  return (name ?? labelSelector ?? fieldSelector) !== undefined;
}

type Counts = Pick<NodeReadiness, "ready" | "total" | "notReady">;

/** Counts the Ready nodes of a watch, and reports when that changes. */
export class NodeCounter implements Consumer<unknown> {
  private readonly all = new Set<string>();
  private readonly notReady = new Set<string>();
  private reported: Counts | undefined;

  constructor(private readonly report: (counts: Counts) => void) {}

  replace(items: readonly Item<unknown>[]): void {
    this.all.clear();
    this.notReady.clear();
    this.update(items.map((item) => ({ kind: "put", item })));
  }

  update(updates: readonly Update<unknown>[]): void {
    for (const update of updates) {
      const key = update.kind === "put" ? update.item.key : update.key;
      this.notReady.delete(key);
      if (update.kind === "delete") this.all.delete(key);
      else {
        this.all.add(key);
        if (!isReady(update.item)) this.notReady.add(key);
      }
    }
    const counts = {
      ready: this.all.size - this.notReady.size,
      total: this.all.size,
      notReady: [...this.notReady].sort().slice(0, MOST_NAMES),
    };
    if (!isDeepStrictEqual(counts, this.reported)) this.report(counts);
    this.reported = counts;
  }
}

function isReady({ summary }: Item<unknown>): boolean {
  const conditions = kubeSummary.safeParse(summary).data?.conditions ?? [];
  return conditions.some(({ type, status }) => type === "Ready" && status === "True");
}
