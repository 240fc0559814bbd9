import { isDeepStrictEqual } from "node:util";
import type { NodeReadiness } from "@/lib/kinds/cluster/cluster";
import type { UnhealthyObject } from "@/lib/kinds/object/object";
import { find } from "@/lib/kinds/object/verdict";
import type { KubeSummary } from "@/lib/kinds/watch/kube-summary";
import type { WatchConfig } from "@/server/config/config";
import type { Tally } from "../objects/object-reporter";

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

type Counts = Pick<NodeReadiness, "ready" | "total" | "notReady" | "down">;

/** Counts the Ready nodes of a watch, and tells when that changes. */
export class NodeCounter implements Tally {
  private readonly all = new Set<string>();
  private readonly notReady = new Set<string>();
  private told: Counts | undefined;

  constructor(private readonly tell: (counts: Counts) => void) {}

  put(key: string, node: KubeSummary): void {
    this.all.add(key);
    if (find(node, "Ready", "True")) this.notReady.delete(key);
    else this.notReady.add(key);
  }

  delete(key: string): void {
    this.all.delete(key);
    this.notReady.delete(key);
  }

  report(unhealthy: readonly UnhealthyObject[]): void {
    const down = unhealthy.filter(({ problem }) => problem === "kube_node_not_ready");
    const counts = {
      ready: this.all.size - this.notReady.size,
      total: this.all.size,
      notReady: firstOf([...this.notReady]),
      down: { count: down.length, names: firstOf(down.map(({ key }) => key)) },
    };
    if (!isDeepStrictEqual(counts, this.told)) this.tell(counts);
    this.told = counts;
  }
}

function firstOf(names: string[]): string[] {
  return names.sort().slice(0, MOST_NAMES);
}
