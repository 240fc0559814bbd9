import { z } from "zod";
import type { EventOf } from "@/lib/core/events";
import type { Readable } from "@/lib/core/state";
import { problemId } from "@/lib/model/assessment";
import { whyUnheard } from "../cluster/built-in";

/** Where a row is heard from: one of the cluster's watches, or one of its built-in ones. */
export const origin = z.object({
  cluster: z.string(),
  watch: z.string().optional(),
  builtIn: z.string().optional(),
});
export type Origin = z.infer<typeof origin>;

export function isSameOrigin(a: Origin, b: Origin): boolean {
  return a.cluster === b.cluster && a.watch === b.watch && a.builtIn === b.builtIn;
}

export function isHeard({ cluster, watch, builtIn = "" }: Origin, state: Readable): boolean {
  if (watch === undefined)
    return state.clusters.get(cluster)?.builtIns?.[builtIn]?.status === "live";
  const { status, silentSince } = state.watches.get(watch) ?? {};
  return status === "live" && silentSince === undefined;
}

export function heardSince(origin: Origin, state: Readable): string | undefined {
  if (!isHeard(origin, state)) return undefined;
  const { cluster, watch, builtIn = "" } = origin;
  if (watch !== undefined) return state.watches.get(watch)?.since;
  return state.clusters.get(cluster)?.builtIns?.[builtIn]?.since;
}

/** What a watch that is not live last said is stale. Gives the same row if nothing has turned. */
export function markStale<Row extends Origin & { staleSince?: string }>(
  row: Row,
  at: string,
  state: Readable,
): Row {
  const staleSince = isHeard(row, state) ? undefined : (row.staleSince ?? at);
  return staleSince === row.staleSince ? row : { ...row, staleSince };
}

/** The problems that would explain why it is not heard. */
export function whyStale({ cluster, watch }: Origin): string[] {
  const own = ["watch_down", "watch_syncing", "watch_stale"];
  return watch === undefined ? whyUnheard(cluster) : own.map((kind) => problemId(kind, watch));
}

/** The part of a kind's `apply` that has `settle` called when an origin may have come or gone. */
export function followOrigins<Context>(settle: (at: string, draft: Context) => void) {
  type Type = "watch.added" | "watch.status" | "cluster.builtin";
  const follow = ({ at }: EventOf<Type>, draft: Context) => settle(at, draft);
  return { "watch.added": follow, "watch.status": follow, "cluster.builtin": follow };
}
