import { hash } from "node:crypto";
import { Range, type IResponseHeader } from "etcd3";
import type { Summary } from "@/lib/model/fields";
import { isBefore } from "@/lib/util/revision";
import type { EtcdConfig } from "@/server/config/config";
import { messageOf } from "@/server/util/errors";
import { deadline, pause, scoped } from "@/server/util/signals";
import { giveWay, inSlices } from "@/server/util/steps";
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
} from "../watch/source";
import {
  EtcdConnection,
  etcdError,
  isCompacted,
  noticeLongReplies,
  type Access,
} from "./etcd-connection";
import {
  keyText,
  wholeRevisions,
  type KeyValue,
  type RangeReply,
  type WatchReply,
} from "./replies";
import { blameScheme } from "./wrong-scheme";

const TIMING = {
  /** How often a read checks the link beside a stream. */
  checkEveryMs: 3000,
  /** How long etcd may send nothing after a small request before the member counts as gone. */
  answerMs: 4000,
  /** The same, for a page of a list. */
  pageMs: 30_000,
  auditAfterOutageMs: 10_000,
};
/** How many values are read in one turn of the event loop. */
const SLICE = 200;
const PAGE = { bytes: 4 * 2 ** 20, firstKeys: 100, mostKeys: 5000 };

export type EtcdSourceOptions = Access &
  Pick<EtcdConfig, "endpoints" | "prefix"> & {
    /** What may be shown of a value. Without it, only keys and revisions are. */
    summarise?: (key: string, value: Buffer) => Summary | undefined;
    timing?: Partial<typeof TIMING>;
  };

interface StreamCursor extends Cursor {
  /** Events that have come in are still waiting for their turn. */
  isDelivering: boolean;
}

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

  constructor(private readonly options: EtcdSourceOptions) {
    const { start, end } = Range.prefix(options.prefix);
    this.keys = { key: start, range_end: end };
    this.endpoints = options.endpoints;
    this.timing = { ...TIMING, ...options.timing };
    this.silenceLimitMs = this.timing.checkEveryMs + this.timing.answerMs + 1000;
    this.auditAfterOutageMs = this.timing.auditAfterOutageMs;
  }

  list(signal: AbortSignal, { at, known }: ListOptions = {}): Promise<Listing<Buffer>> {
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

      const items: Item<Buffer>[] = [];
      const keep = (kv: KeyValue) => items.push(this.toItem(kv, known));
      let page: RangeReply | undefined = await read(this.keys.key, PAGE.firstKeys);
      while (page) {
        // etcd gathers the next page while this one is being read.
        const next: Promise<RangeReply | undefined> = readAfter(page);
        [page] = await Promise.all([next, inSlices(page.kvs, { size: SLICE, signal }, keep)]);
      }
      return { cursor: { revision, store }, items };
    });
  }

  watch(from: Cursor, sink: Sink<Buffer>, signal: AbortSignal): Promise<void> {
    return this.withMember(signal, (connection, header, scope) => {
      assertSameHistory(from, header);
      const cursor = { ...from, isDelivering: false };
      this.keepChecking(connection, cursor, sink, scope.signal).catch((error: unknown) =>
        scope.abort(error),
      );
      return this.stream(connection, cursor, sink, scope);
    });
  }

  /** The name of the first key under another prefix. No value is read. */
  firstKey(prefix: string, signal: AbortSignal): Promise<string | undefined> {
    const { start: key, end: range_end } = Range.prefix(prefix);
    return this.withMember(signal, async (connection) => {
      const request = { key, range_end, limit: 1, keys_only: true };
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
    for await (const reply of connection.watch({ ...this.keys, start_revision: cursor.revision })) {
      replied();
      if (reply.canceled) throw cancellation(reply, cursor);
      if (reply.created) {
        clearTimeout(opening);
        sink.opened();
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
        sink.advanced(revision, updates);
        await giveWay(scope.signal);
        replied();
      }
      cursor.isDelivering = false;
    }
  }

  /** A dead link, a lost quorum and a restore all leave a watch silent. A read finds each. */
  private async keepChecking(
    connection: EtcdConnection,
    cursor: StreamCursor,
    sink: Sink<Buffer>,
    signal: AbortSignal,
  ): Promise<never> {
    for (;;) {
      await pause(this.timing.checkEveryMs, signal);
      // Events that arrive during the read may rightly be ahead of its answer.
      const before = { ...cursor };
      assertSameHistory(before, await this.head(connection));
      if (!cursor.isDelivering) sink.confirmed();
    }
  }

  /** The store's revision and id, from the smallest read that the prefix's role allows. */
  private async head(connection: EtcdConnection): Promise<IResponseHeader> {
    const request = { key: this.keys.key, count_only: true };
    return (await connection.range(request, this.timing.answerMs)).header;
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
          const head = await this.head(connection);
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
    const key = keyText(kv.key);
    const fingerprint = hash("sha1", kv.value, "base64");
    const old = known?.get(key);
    return {
      key,
      revision: kv.mod_revision,
      identity: kv.create_revision,
      fingerprint,
      summary:
        old?.fingerprint === fingerprint ? old.summary : this.options.summarise?.(key, kv.value),
      value: kv.value,
    };
  }
}

/** `head` comes from a linearizable read, so a member that merely lags cannot trip this. */
function assertSameHistory(cursor: Cursor, head: IResponseHeader): void {
  if (head.cluster_id !== cursor.store) {
    throw new HistoryLost("rewound", "etcd answers with another cluster id");
  }
  if (isBefore(head.revision, cursor.revision)) {
    const message = `etcd is at revision ${head.revision}, behind the watch at ${cursor.revision}`;
    throw new HistoryLost("rewound", message);
  }
}

function cancellation(reply: WatchReply, cursor: Cursor): Error {
  const compactedAt = reply.compact_revision;
  if (compactedAt === "0") return etcdError(reply.cancel_reason || "etcd cancelled the watch");
  const message = `etcd compacted up to revision ${compactedAt}, past the watch at ${cursor.revision}`;
  return new HistoryLost("compacted", message, compactedAt);
}

/** Aims each page at a size in bytes, since values run from a few bytes to megabytes. */
function nextPageSize(page: KeyValue[]): number {
  const bytes = page.reduce((sum, { key, value }) => sum + key.length + value.length, 0);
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
