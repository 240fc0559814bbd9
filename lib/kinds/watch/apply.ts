import type { ChangeDigest, EventOf } from "@/lib/core/events";
import { extend, mark } from "@/lib/model/trail";
import type { Draft } from "@/lib/model/draft";
import { markConfigStale } from "../upstream/apply";

export function watchAdded(draft: Draft, event: EventOf<"watch.added">): void {
  const { seq, at, type, watch: id, resumed, ...spec } = event;
  const before = draft.watches.get(id);
  draft.watches.set(id, {
    id,
    revision: "0",
    objects: 0,
    resyncs: 0,
    reconnects: 0,
    confirmedAt: null,
    changedAt: null,
    resyncTrail: [],
    ...(resumed && { ...before, error: undefined, retryAt: undefined }),
    ...spec,
    status: "syncing",
    since: at,
    trail: extend(before?.trail ?? [], at, "syncing"),
  });
  markConfigStale(draft, id, true);
}

export function watchStatusChanged(draft: Draft, event: EventOf<"watch.status">): void {
  const { at, from, to, error, retryAt, reconnects, confirmedAt } = event;
  draft.watches.update(event.watch, (watch) => ({
    status: to,
    since: to === watch.status ? watch.since : at,
    error,
    retryAt,
    reconnects,
    confirmedAt,
    lastError: error === undefined ? watch.lastError : { at, message: error },
    trail: extend(watch.trail, at, to),
  }));
  if ((from === "live") !== (to === "live")) markConfigStale(draft, event.watch, to !== "live");
}

export function watchResynced(draft: Draft, event: EventOf<"watch.resynced">): void {
  draft.watches.update(event.watch, (watch) => ({
    revision: event.to,
    store: event.store,
    resyncs: watch.resyncs + 1,
    resyncTrail: mark(watch.resyncTrail, event.at, event.cause),
  }));
}

export function objectsChanged(
  draft: Draft,
  event: EventOf<"object.changed"> | ChangeDigest,
  growth: number,
): void {
  draft.watches.update(event.watch, (watch) => ({
    objects: watch.objects + growth,
    // An inferred change may be older than the cursor. The resync that found it moves the cursor.
    revision: event.inferred ? watch.revision : event.revision,
    changedAt: event.at,
  }));
}
