import type { InfiniteData, Query, QueryClient, QueryKey } from "@tanstack/react-query";
import type { EventOf, EventType, StreamEvent } from "@/lib/core/events";
import type { ObjectsPage } from "@/lib/protocol/answers";
import { routeFinder } from "@/lib/protocol/find-route";
import { Unreachable } from "./fetch-api";
import { queryKeys } from "./query-cache";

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

/** The newest events that match, as `/api/v1/events` takes it. */
export interface FeedFilter {
  types: EventType[];
  watch?: string;
  key?: string;
  /** Only those before this `seq`. */
  before?: number;
  limit: number;
}

/**
 * Adds events to a feed, newest first. Adding the same ones again changes nothing. A feed of all
 * object changes takes digests; one of a single watch takes only the changes in full.
 */
export function extendFeed(
  feed: StreamEvent[],
  filter: FeedFilter,
  events: readonly StreamEvent[],
): StreamEvent[] {
  const newest = feed[0]?.seq ?? 0;
  const added = events.filter(
    (event) =>
      event.seq > newest && event.seq < (filter.before ?? Infinity) && matches(filter, event),
  );
  if (added.length === 0) return feed;
  return [...added.reverse(), ...feed].slice(0, filter.limit);
}

function matches({ types, watch, key }: FeedFilter, event: StreamEvent): boolean {
  if (event.type === "objects.digest") {
    return watch === undefined && types.includes("object.changed");
  }
  if (!types.includes(event.type)) return false;
  if (watch === undefined) return event.type !== "object.changed";
  if (!("watch" in event) || event.watch !== watch) return false;
  return key === undefined || ("key" in event && event.key === key);
}

export interface ObjectsFilter {
  watch: string;
  search?: string;
  /** Only the routes that these words name. Their `total` is not kept current. */
  route?: string;
  /** Only the object with exactly this key. */
  key?: string;
}

export interface HeldPage extends ObjectsPage {
  /** The last key that the page covers, even once that is deleted. The last page has no end. */
  upTo?: string;
}

export function holdPage(page: ObjectsPage): HeldPage {
  return { ...page, upTo: page.cursor === undefined ? undefined : page.objects.at(-1)?.key };
}

/** Applies changes to the pages loaded so far. Applying the same ones again changes nothing. */
export function foldIntoPages(
  pages: HeldPage[],
  { watch, search = "", route, key }: ObjectsFilter,
  changes: readonly EventOf<"object.changed">[],
): HeldPage[] {
  const wanted = search.toLowerCase();
  const relevant = changes.filter(
    (change) =>
      change.watch === watch &&
      (key === undefined ? change.key.toLowerCase().includes(wanted) : change.key === key),
  );
  // A route that is edited may stop matching.
  const isWanted = route === undefined ? () => true : routeFinder(route);
  const seen = relevant.map((change) =>
    isWanted(change.key, change.after) ? change : { ...change, change: "deleted" as const },
  );
  return pages.map((page, index) => foldIntoPage(page, pages[index - 1]?.upTo, seen));
}

function foldIntoPage(
  page: HeldPage,
  after: string | undefined,
  changes: readonly EventOf<"object.changed">[],
): HeldPage {
  const fresh = changes.filter((change) => change.seq > page.seq);
  const last = fresh.at(-1);
  if (!last) return page;

  const objects = new Map(page.objects.map((object) => [object.key, object]));
  let total = page.total;
  for (const { key, revision, change, after: summary } of fresh) {
    total += { added: 1, modified: 0, deleted: -1 }[change];
    if ((after !== undefined && key <= after) || (page.upTo !== undefined && key > page.upTo)) {
      continue;
    }
    if (change === "deleted") objects.delete(key);
    else objects.set(key, { key, revision, summary });
  }
  const inOrder = [...objects.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
  return { ...page, objects: inOrder, total, seq: last.seq };
}
