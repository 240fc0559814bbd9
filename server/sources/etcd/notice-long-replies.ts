import { every } from "@/server/util/signals";
import type { EtcdConnection } from "./etcd-connection";

const POLL_MS = 250;
/** Far more than the answers to liveness reads, which share the connection. */
const LEAST_BYTES = 2048;
const LEAST_POLLS = 2;

/**
 * A catch-up batch is one message, which on a slow link takes long enough to pass for quiet. This
 * calls `receiving` for as long as bytes come in and no reply does. Call its result on each reply.
 */
export function noticeLongReplies(
  connection: EtcdConnection,
  receiving: () => void,
  signal: AbortSignal,
): () => void {
  let bytesAtReply = connection.bytesRead();
  let bytesAtPoll = bytesAtReply;
  let polls = 0;
  every(POLL_MS, signal, () => {
    const bytes = connection.bytesRead();
    if (bytes - Math.max(bytesAtPoll, bytesAtReply) >= LEAST_BYTES) polls += 1;
    bytesAtPoll = bytes;
    if (polls >= LEAST_POLLS) receiving();
  });
  return () => {
    bytesAtReply = connection.bytesRead();
    polls = 0;
  };
}
