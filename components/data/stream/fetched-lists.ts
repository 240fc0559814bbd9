import type { InfiniteData, Query, QueryClient, QueryKey } from "@tanstack/react-query";
import type { EventOf, StreamEvent } from "@/lib/core/events";
import { extendFeed, type FeedFilter } from "./feed";
import { foldIntoPages, type HeldPage, type ObjectsFilter } from "./object-pages";
import { Unreachable } from "./fetch-api";
import { queryKeys } from "./query-keys";

/** Keeps the lists that were fetched over HTTP current from the socket. */
export class FetchedLists {
  /** For each watch, the changes that digests have counted and that have not come in full. */
  private readonly owed = new Map<string, number>();

  constructor(private readonly queries: QueryClient) {}

  addEvents(events: readonly StreamEvent[]): void {
    this.extendFeeds(events);
    for (const event of events) {
      if (event.type === "objects.digest") {
        this.owe(event.watch, event.added + event.modified + event.deleted);
      }
      // A first list is a baseline: no change tells of what it found.
      if (event.type === "watch.listed") this.refetch(event.watch);
      if (event.type === "notes.changed") this.invalidate(queryKeys.notes);
      if (event.type === "incidents.changed") this.invalidate(queryKeys.incidents);
      if (event.type === "alerts.changed") this.invalidate(queryKeys.alerts);
    }
  }

  addChanges(changes: readonly EventOf<"object.changed">[]): void {
    this.extendFeeds(changes);
    for (const query of this.find(queryKeys.objectLists)) {
      const filter = query.queryKey[2] as ObjectsFilter;
      this.fold<InfiniteData<HeldPage>>(query, (data) => ({
        ...data,
        pages: foldIntoPages(data.pages, filter, changes),
      }));
    }
    for (const change of changes) this.owe(change.watch, -1);
  }

  refetchIncomplete(): void {
    // A change made before the server has read a `follow` comes only as a digest.
    for (const [watch, count] of this.owed) if (count > 0) this.refetch(watch);
    this.owed.clear();
    // After a silent spell the browser's idle connections are dead, and each costs one request.
    void this.queries.refetchQueries({
      fetchStatus: "idle",
      predicate: (query) => query.state.error instanceof Unreachable,
    });
  }

  refetchAll(): void {
    this.owed.clear();
    this.invalidate(queryKeys.fetched);
  }

  private refetch(watch: string): void {
    this.invalidate([...queryKeys.feeds, { watch }]);
    this.invalidate([...queryKeys.objectLists, { watch }]);
  }

  private invalidate(queryKey: QueryKey): void {
    void this.queries.invalidateQueries({ queryKey });
  }

  private owe(watch: string, count: number): void {
    this.owed.set(watch, (this.owed.get(watch) ?? 0) + count);
  }

  private extendFeeds(events: readonly StreamEvent[]): void {
    for (const query of this.find(queryKeys.feeds)) {
      const filter = query.queryKey[2] as FeedFilter;
      this.fold<StreamEvent[]>(query, (feed) => extendFeed(feed, filter, events));
    }
  }

  private find(queryKey: readonly string[]): Query[] {
    return this.queries.getQueryCache().findAll({ queryKey });
  }

  /** An answer that is on its way may be older than the change, so that is folded again after. */
  private fold<Data>(query: Query, change: (data: Data) => Data): void {
    const apply = () => {
      // Setting data would clear the error of a failed fetch, and hide that the list has a hole.
      if (query.state.status !== "success") return;
      this.queries.setQueryData<Data>(query.queryKey, (data) => data && change(data));
    };
    apply();
    if (query.state.fetchStatus === "idle") return;
    const stop = this.queries.getQueryCache().subscribe((event) => {
      if (event.query !== query) return;
      if (event.type !== "removed" && query.state.fetchStatus !== "idle") return;
      stop();
      apply();
    });
  }
}
