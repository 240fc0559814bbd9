import type { IResponseHeader } from "etcd3";
import { isBefore } from "@/lib/util/revision";
import { pause } from "@/server/util/signals";
import { HistoryLost, type Cursor, type Sink } from "../watch/source";
import { LEAST_BYTES, type EtcdConnection } from "./etcd-connection";
import { keysUnder, readForWrites, watchForWrites } from "./missed-writes";
import { sizeOf, type WatchEvent } from "./replies";

/** At most one check in so many looks for a write that the stream has missed. */
const LOOK_EVERY = 3;
const POLL_MS = 100;

type Timing = Record<"checkEveryMs" | "answerMs" | "graceMs" | "mostBytesRead", number>;

export interface StreamCursor extends Cursor {
  /** Events that have come in are still waiting for their turn. */
  isDelivering: boolean;
  /** The stream before it missed a write, so that etcd accepts this one is no sign of life. */
  isDoubted: boolean;
}

/** Tells whether the silence of a prefix's streams means that nothing has happened. */
export class StreamChecker {
  /** What the prefix holds at the cursor. The bytes are a guess between lists, and err high. */
  private readonly held = { keys: 0, bytes: 0 };
  /** The revision at which a stream was last found to have missed a write. */
  private stuckAt: string | undefined;

  constructor(
    private readonly prefix: string,
    private readonly timing: Timing,
  ) {}

  /** The next stream starts from a list of so many keys. */
  listed(keys: number): void {
    this.held.keys = keys;
    this.stuckAt = undefined;
  }

  weighed(bytes: number): void {
    this.held.bytes = bytes;
  }

  delivered({ isPut, kv }: WatchEvent): void {
    this.held.keys += isPut ? Number(kv.create_revision === kv.mod_revision) : -1;
    this.held.bytes += sizeOf(kv);
  }

  cursorFor(from: Cursor): StreamCursor {
    return { ...from, isDelivering: false, isDoubted: from.revision === this.stuckAt };
  }

  /** The store's revision and id, from the smallest read that the prefix's role allows. */
  async head(connection: EtcdConnection): Promise<IResponseHeader> {
    const request = { key: keysUnder(this.prefix).key, count_only: true };
    return (await connection.range(request, this.timing.answerMs)).header;
  }

  /**
   * A dead link, a lost quorum and a restore all leave a watch silent, and a read finds each. But a
   * read does not pass through the watch. So while the store moves on and the stream does not, the
   * prefix is searched for a write that the stream should have brought.
   */
  async keepChecking(
    connection: EtcdConnection,
    cursor: StreamCursor,
    sink: Sink<Buffer>,
    signal: AbortSignal,
  ): Promise<never> {
    /** No write up to this revision is missing. */
    let clearedTo = cursor.revision;
    let storeAt = cursor.revision;
    for (let checks = 1; ; checks++) {
      const last = cursor.revision;
      await pause(this.timing.checkEveryMs, signal);
      // Events that arrive during the read may rightly be ahead of its answer.
      const before = { ...cursor };
      if (isBefore(clearedTo, before.revision)) clearedTo = before.revision;
      const isQuiet = before.revision === last && !before.isDelivering;
      const isDue = before.isDoubted || (checks >= LOOK_EVERY && isBefore(clearedTo, storeAt));
      const { header, wasWritten } =
        isQuiet && isDue
          ? await this.lookForWrites(connection, clearedTo, signal)
          : { header: await this.head(connection), wasWritten: undefined };
      assertSameHistory(before, header);
      storeAt = header.revision;
      if (wasWritten !== undefined) checks = 0;
      if (wasWritten) await this.awaitDelivery(connection, cursor, before.revision, signal);
      else if (wasWritten === false) {
        clearedTo = storeAt;
        if (cursor.isDoubted) sink.opened();
        cursor.isDoubted = false;
        this.stuckAt = undefined;
      }
      if (!cursor.isDelivering && !wasWritten) sink.confirmed();
    }
  }

  private async lookForWrites(connection: EtcdConnection, revision: string, signal: AbortSignal) {
    const { answerMs, mostBytesRead } = this.timing;
    const since = { prefix: this.prefix, revision, keys: this.held.keys };
    if (this.held.bytes > mostBytesRead) {
      const header = await this.head(connection);
      const wasWritten = await watchForWrites(connection, since, answerMs, signal);
      if (wasWritten !== undefined) return { header, wasWritten };
    }
    return readForWrites(connection, since, answerMs);
  }

  /** Throws unless the stream moves on from `revision`, or its reply is on the way. */
  private async awaitDelivery(
    connection: EtcdConnection,
    cursor: StreamCursor,
    revision: string,
    signal: AbortSignal,
  ) {
    const bytes = connection.bytesRead();
    // Nothing confirms the watch meanwhile, so the wait ends as soon as it can.
    for (let ms = 0; ms < this.timing.graceMs && cursor.revision === revision; ms += POLL_MS) {
      await pause(POLL_MS, signal);
      signal.throwIfAborted();
    }
    if (cursor.revision !== revision || connection.bytesRead() - bytes >= LEAST_BYTES) return;
    const finding = `etcd has a write after revision ${revision} that the watch was not sent`;
    if (cursor.isDoubted) throw new HistoryLost("drift", `${finding}, even on a new stream`);
    this.stuckAt = revision;
    throw new Error(`${finding}; reopening the stream`);
  }
}

/** `head` comes from a linearizable read, so a member that merely lags cannot trip this. */
export function assertSameHistory(cursor: Cursor, head: IResponseHeader): void {
  if (head.cluster_id !== cursor.store) {
    throw new HistoryLost("rewound", "etcd answers with another cluster id");
  }
  if (isBefore(head.revision, cursor.revision)) {
    const message = `etcd is at revision ${head.revision}, behind the watch at ${cursor.revision}`;
    throw new HistoryLost("rewound", message);
  }
}
