import { hash } from "node:crypto";
import type { IResponseHeader } from "etcd3";
import type { Summary } from "@/lib/model/fields";
import { stepThrough } from "@/lib/util/steps";
import type { EtcdConfig } from "@/server/config/config";
import type { KnownObject } from "@/server/queries/diff";
import { messageOf } from "@/server/util/errors";
import { deadline, scoped } from "@/server/util/signals";
import { giveWay, runGently } from "@/server/util/steps";
import {
  HistoryLost,
  Refused,
  type Cursor,
  type Item,
  type Listing,
  type ListOptions,
  type Sink,
  type Source,
  type Update,
  type Versions,
} from "../watch/source";
import {
  EtcdConnection,
  etcdError,
  isCompacted,
  noticeLongReplies,
  type Access,
} from "./etcd-connection";
import { keysUnder, rangeOfItsOwn } from "./missed-writes";
import {
  keyText,
  sizeOf,
  wholeRevisions,
  type KeyValue,
  type RangeReply,
  type WatchReply,
} from "./replies";
import { assertSameHistory, StreamChecker, type StreamCursor } from "./stream-checker";
import { blameScheme } from "./wrong-scheme";

const TIMING = {
  /** How often a read checks the link beside a stream. */
  checkEveryMs: 3000,
  /** How long etcd may send nothing after a small request before the member counts as gone. */
  answerMs: 4000,
  /** The same, for a page of a list. */
  pageMs: 30_000,
  /** How long a stream gets to deliver a write that a check has found. */
  graceMs: 2000,
  auditAfterOutageMs: 10_000,
  /** A prefix of more bytes than this is too much for etcd to read at each look for a missed write. */
  mostBytesRead: 2 * 2 ** 20,
};
/** How many events are read in one turn of the event loop. */
const SLICE = 200;
const PAGE = { bytes: 4 * 2 ** 20, firstKeys: 100, mostKeys: 5000 };

export type EtcdSourceOptions = Access &
  Pick<EtcdConfig, "endpoints" | "prefix"> & {
    /** What may be shown of a value. Without it, only keys and revisions are. */
    summarise?: (key: string, value: Buffer) => Summary | undefined;
    timing?: Partial<typeof TIMING>;
  };

/** A prefix of etcd. Each list and each stream has a connection of its own. */
export class EtcdSource implements Source<Buffer> {
  readonly silenceLimitMs: number;
  readonly auditAfterOutageMs: number;
  readonly identitySurvivesRewind = false;
  private readonly timing: typeof TIMING;
  private readonly keys: { key: Buffer; range_end: Buffer };
  /** In the order in which to try them: a member that fails goes to the back. */
  private endpoints: string[];
  /** Once a member has answered, the scheme is known to be right. */
  private hasAnswered = false;
  private readonly checker: StreamChecker;

  constructor(private readonly options: EtcdSourceOptions) {
    this.keys = keysUnder(options.prefix);
    this.endpoints = options.endpoints;
    this.timing = { ...TIMING, ...options.timing };
    this.checker = new StreamChecker(options.prefix, this.timing);
    this.silenceLimitMs = this.timing.checkEveryMs + this.timing.answerMs + 1000;
    this.auditAfterOutageMs = this.timing.auditAfterOutageMs;
  }

  async list(signal: AbortSignal, options: ListOptions<Buffer> = {}): Promise<Listing<Buffer>> {
    const listing = await this.listAll(signal, options.at, (kv) => {
      const item = this.toItem(kv, options.known);
      options.onRead?.(item);
      return item;
    });
    this.checker.listed(listing.items.length);
    return listing;
  }

  /** The values are read too, since only their hashes can show a restore. None is kept. */
  versions(signal: AbortSignal): Promise<Versions> {
    return this.listAll(signal, undefined, versionOf);
  }

  private listAll<Entry>(
    signal: AbortSignal,
    at: Cursor | undefined,
    toEntry: (kv: KeyValue) => Entry,
  ) {
    return this.withMember(signal, async (connection, head) => {
      if (at) assertSameHistory(at, head);
      const { revision, store } = at ?? { revision: head.revision, store: head.cluster_id };
      // If etcd compacts past the pinned revision, this fails and the whole list starts again.
      const read = (key: Buffer, limit: number) =>
        connection
          .range({ ...this.keys, key, limit, revision }, this.timing.pageMs)
          .catch((error: unknown) => {
            throw at && isCompacted(error) ? new HistoryLost("compacted", messageOf(error)) : error;
          });
      const readAfter = async ({ kvs, more }: RangeReply) => {
        const last = kvs.at(-1);
        if (!more || !last) return undefined;
        return read(Buffer.concat([last.key, Buffer.of(0)]), nextPageSize(kvs));
      };

      const items: Entry[] = [];
      let bytes = 0;
      const keep = (kv: KeyValue) => {
        items.push(toEntry(kv));
        bytes += sizeOf(kv);
      };
      let page: RangeReply | undefined = await read(this.keys.key, PAGE.firstKeys);
      while (page) {
        // etcd gathers the next page while this one is being read.
        const next: Promise<RangeReply | undefined> = readAfter(page);
        [page] = await Promise.all([next, runGently(stepThrough(page.kvs, keep), signal)]);
      }
      this.checker.weighed(bytes);
      return { cursor: { revision, store }, items };
    });
  }

  watch(from: Cursor, sink: Sink<Buffer>, signal: AbortSignal): Promise<void> {
    return this.withMember(signal, (connection, header, scope) => {
      assertSameHistory(from, header);
      const cursor = this.checker.cursorFor(from);
      this.checker
        .keepChecking(connection, cursor, sink, scope.signal)
        .catch((error: unknown) => scope.abort(error));
      return this.stream(connection, cursor, sink, scope);
    });
  }

  /** The name of the first key under another prefix. No value is read. */
  firstKey(prefix: string, signal: AbortSignal): Promise<string | undefined> {
    return this.withMember(signal, async (connection) => {
      const request = { ...keysUnder(prefix), limit: 1, keys_only: true };
      const [first] = (await connection.range(request, this.timing.answerMs)).kvs;
      return first && keyText(first.key);
    });
  }

  private async stream(
    connection: EtcdConnection,
    cursor: StreamCursor,
    sink: Sink<Buffer>,
    scope: AbortController,
  ): Promise<void> {
    const opening = deadline(scope, this.timing.answerMs, "etcd did not accept the watch in time");
    const replied = noticeLongReplies(connection, () => sink.receiving(), scope.signal);
    // Start at the cursor, not after it. Older versions drop a delete that lies exactly on the
    // compaction revision without a word; asking for one revision more makes that an error.
    const request = { ...rangeOfItsOwn(this.options.prefix), start_revision: cursor.revision };
    for await (const reply of connection.watch(request)) {
      replied();
      if (reply.canceled) throw cancellation(reply, cursor);
      if (reply.created) {
        clearTimeout(opening);
        if (!cursor.isDoubted) sink.opened();
      }
      // Only events move the cursor. The header of a `created`, of a catch-up batch and, on older
      // versions, of a progress reply can all be ahead of events that are still to come.
      cursor.isDelivering = true;
      for (const { revision, run } of wholeRevisions(reply.events, cursor.revision, SLICE)) {
        cursor.revision = revision;
        const updates = run.map(({ isPut, kv }): Update<Buffer> => {
          if (isPut) return { kind: "put", item: this.toItem(kv) };
          return { kind: "delete", key: keyText(kv.key), revision: kv.mod_revision };
        });
        if (cursor.isDoubted) sink.opened();
        cursor.isDoubted = false;
        sink.advanced(revision, updates);
        for (const event of run) this.checker.delivered(event);
        await giveWay(scope.signal);
        replied();
      }
      cursor.isDelivering = false;
    }
  }

  /** Runs `work` on the first member that answers a linearizable read. */
  private async withMember<Result>(
    signal: AbortSignal,
    work: (
      connection: EtcdConnection,
      head: IResponseHeader,
      scope: AbortController,
    ) => Promise<Result>,
  ): Promise<Result> {
    const failures: { endpoint: string; error: unknown }[] = [];
    for (const endpoint of this.endpoints) {
      const member = { answered: false };
      try {
        return await scoped(signal, async (scope) => {
          const { options, timing } = this;
          const connection = await EtcdConnection.open(
            endpoint,
            options,
            timing.answerMs,
            scope.signal,
          );
          const head = await this.checker.head(connection);
          member.answered = this.hasAnswered = true;
          return work(connection, head, scope);
        });
      } catch (error) {
        if (error instanceof HistoryLost) throw error;
        this.endpoints = [...this.endpoints.filter((other) => other !== endpoint), endpoint];
        signal.throwIfAborted();
        if (member.answered) throw failureOf([{ endpoint, error }]);
        const cause = this.hasAnswered ? error : await blameScheme(endpoint, error, signal);
        failures.push({ endpoint, error: cause });
      }
    }
    throw failureOf(failures);
  }

  private toItem(kv: KeyValue, known?: ListOptions["known"]): Item<Buffer> {
    const { key, revision, identity, fingerprint } = versionOf(kv);
    const old = known?.get(key);
    const summary =
      old?.fingerprint === fingerprint ? old.summary : this.options.summarise?.(key, kv.value);
    return { key, revision, identity, fingerprint, summary, value: kv.value };
  }
}

function versionOf(kv: KeyValue) {
  return {
    key: keyText(kv.key),
    revision: kv.mod_revision,
    identity: kv.create_revision,
    fingerprint: hash("sha1", kv.value, "base64"),
  } satisfies KnownObject;
}

function cancellation(reply: WatchReply, cursor: Cursor): Error {
  const compactedAt = reply.compact_revision;
  if (compactedAt === "0") return etcdError(reply.cancel_reason || "etcd cancelled the watch");
  const message = `etcd compacted up to revision ${compactedAt}, past the watch at ${cursor.revision}`;
  return new HistoryLost("compacted", message, compactedAt);
}

/** Aims each page at a size in bytes, since values run from a few bytes to megabytes. */
function nextPageSize(page: KeyValue[]): number {
  const bytes = page.reduce((sum, kv) => sum + sizeOf(kv), 0);
  const fitting = Math.ceil((PAGE.bytes / bytes) * page.length);
  return Math.min(fitting, page.length * 4, PAGE.mostKeys);
}

function failureOf(failures: { endpoint: string; error: unknown }[]): Error {
  const message = failures
    .map(({ endpoint, error }) => `${new URL(endpoint).host}: ${messageOf(error)}`)
    .join("; ");
  const refusal = failures.map(({ error }) => error).find((error) => error instanceof Refused);
  return refusal ? new Refused(refusal.reason, message) : new Error(message);
}
