import type { ResyncCause } from "@/lib/kinds/watch/watch";
import type { Change, KnownObject } from "@/server/queries/diff";

/** `value` may hold secrets. It goes to the watch's consumer, and is never kept or emitted. */
export interface Item<Value> extends KnownObject {
  value: Value;
}

export type Update<Value> =
  { kind: "put"; item: Item<Value> } | { kind: "delete"; key: string; revision: string };

export interface Cursor {
  revision: string;
  /** Names the store that the revision belongs to, where the source has such a name. */
  store?: string;
}

export interface Listing<Value> {
  cursor: Cursor;
  items: Item<Value>[];
}

export interface Versions {
  cursor: Cursor;
  items: KnownObject[];
}

export interface ListOptions<Value = unknown> {
  /** The default is the latest revision. */
  at?: Cursor;
  /** Entries of this same history. An object that is still as it is there keeps that summary. */
  known?: ReadonlyMap<string, KnownObject>;
  /** Gets each item as it is read. It may replace the value, so that they are never all held. */
  onRead?: (item: Item<Value>) => void;
}

export interface Sink<Value> {
  /** The source accepted the watch. */
  opened(): void;
  /** Part of a large change is in, so the link is alive but the watch is behind. */
  receiving(): void;
  /** The source showed that it and the link are alive, and that it has nothing more to send. */
  confirmed(): void;
  /** Everything up to `revision` has now been delivered. A bookmark has no updates. */
  advanced(revision: string, updates: Update<Value>[]): void;
}

/** What the list-then-watch loop needs of etcd or Kubernetes. */
export interface Source<Value> {
  /** A healthy stream calls its sink more often than this, however quiet the store is. */
  readonly silenceLimitMs: number;
  /** How soon after an outage the cache is audited: a restore may have passed the cursor. */
  readonly auditAfterOutageMs: number;
  /** False when identities are revisions, which mean nothing in another history. */
  readonly identitySurvivesRewind: boolean;
  /** Every object, as of one revision. */
  list(signal: AbortSignal, options?: ListOptions<Value>): Promise<Listing<Value>>;
  /** For an audit: a list with no values or summaries, where that costs less. */
  versions?(signal: AbortSignal): Promise<Versions>;
  /** Streams what follows the cursor. Resolves on a clean end, and rejects on any other. */
  watch(from: Cursor, sink: Sink<Value>, signal: AbortSignal): Promise<void>;
}

/** Tells what a change did, field by field, without anyone keeping the value from before it. */
export interface FieldTracker<Value> {
  outline(item: Item<Value>): string | undefined;
  compare(
    before: string,
    after: string,
    value: Value,
  ): Pick<Change, "fields" | "moreFields" | "by">;
}

/** Whoever needs the values themselves: the APISIX reader, or a wait. */
export interface Consumer<Value, Digest = Value> {
  /** What it needs of a value, which it then gets in the value's place. By default, all of it. */
  digest?(item: Item<Value>): Digest;
  /**
   * The whole content, after the first list and after each resync. `shortcut` leads to the same
   * content from what the consumer last got, and is given where that can be trusted. The watch
   * goes on, and is live, only once this has settled.
   */
  replace(
    items: readonly Item<Digest>[],
    shortcut?: readonly Update<Digest>[],
  ): void | Promise<void>;
  /** Changes in order, whole revisions at a time. */
  update(updates: readonly Update<Digest>[]): void;
}

/** The source cannot continue from the cursor, so only a new list makes the state right. */
export class HistoryLost extends Error {
  constructor(
    readonly reason: ResyncCause,
    message: string,
    readonly compactedAt?: string,
  ) {
    super(message);
  }
}

/** The source said no, and will until a person changes something. */
export class Refused extends Error {
  constructor(
    readonly reason: "credentials" | "permission" | "tls" | "not-found" | "invalid",
    message: string,
  ) {
    super(message);
  }
}

/** The source asked to be left alone for a while. */
export class Throttled extends Error {
  constructor(
    message: string,
    readonly retryAfterMs: number,
  ) {
    super(message);
  }
}
