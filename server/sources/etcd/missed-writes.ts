import { randomBytes } from "node:crypto";
import { Range } from "etcd3";
import { isBefore } from "@/lib/util/revision";
import { deadline, pause, scoped } from "@/server/util/signals";
import { etcdError, type EtcdConnection } from "./etcd-connection";

/** How long a second watch waits for an event. etcd serves those that are behind every 100 ms. */
const WITNESS_MS = 1500;
const BEYOND_ANY_KEY = Buffer.alloc(64, 0xff);

export function keysUnder(prefix: string) {
  const { start: key, end: range_end } = Range.prefix(prefix);
  return { key, range_end };
}

/**
 * The keys under a prefix, as a range that no other watch has. A grpc-proxy serves all watches of
 * one range from one of its own, and goes on doing so after etcd has cancelled that one.
 */
export function rangeOfItsOwn(prefix: string) {
  const range_end = Buffer.concat([Buffer.from(prefix), BEYOND_ANY_KEY, randomBytes(8)]);
  return { ...keysUnder(prefix), range_end };
}

/**
 * Whether a prefix that had `keys` keys at `revision` is different now, by one read. It sends next
 * to nothing, but makes etcd load every value.
 */
export async function readForWrites(
  connection: EtcdConnection,
  { prefix, revision, keys }: { prefix: string; revision: string; keys: number },
  answerMs: number,
) {
  const newer = { min_mod_revision: after(revision), limit: 1, keys_only: true };
  const { header, kvs, count } = await connection.range(
    { ...keysUnder(prefix), ...newer },
    answerMs,
  );
  // The count is of the whole range, and so shows a deletion.
  return { header, wasWritten: kvs.length > 0 || Number(count) !== keys };
}

/**
 * Whether a prefix was written after `revision`, by a second watch on a new connection. That costs
 * etcd only the writes since, whatever the prefix holds. Without their history there is no answer.
 */
export function watchForWrites(
  beside: EtcdConnection,
  { prefix, revision }: { prefix: string; revision: string },
  answerMs: number,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  return scoped(signal, async (scope) => {
    const opening = deadline(scope, answerMs, "etcd did not accept a second watch in time");
    const connection = await beside.another(scope.signal);
    // From the revision itself, for the reason that the stream does.
    const replies = connection.watch({ ...rangeOfItsOwn(prefix), start_revision: revision });
    let quiet: Promise<void> | undefined;
    for (;;) {
      const next = await (quiet ? Promise.race([replies.next(), quiet]) : replies.next());
      if (!next) return false;
      if (next.done) return undefined;
      const { canceled, cancel_reason, compact_revision, events } = next.value;
      if (compact_revision !== "0") return undefined;
      if (canceled) throw etcdError(cancel_reason || "etcd cancelled a second watch");
      for (const { kv } of events) if (isBefore(revision, kv.mod_revision)) return true;
      clearTimeout(opening);
      quiet ??= pause(WITNESS_MS, scope.signal);
    }
  });
}

function after(revision: string): string {
  return String(BigInt(revision) + 1n);
}
