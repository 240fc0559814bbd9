import type { Socket } from "socket.io";

/** What may queue for one browser behind the write that it has not yet taken. */
export const MAX_BACKLOG_BYTES = 4 * 2 ** 20;

/** Drops a browser that does not keep up. It reconnects and asks from its last `seq`. */
export function limitBacklog({ conn }: Socket, onDrop: () => void): void {
  let backlog = 0;
  conn.on("drain", () => (backlog = 0));
  conn.on("packetCreate", ({ data }: { data?: unknown }) => {
    // Counted after the check, so that one message of any size gets through: a snapshot must.
    if (backlog <= MAX_BACKLOG_BYTES) {
      backlog += typeof data === "string" ? data.length : 0;
      return;
    }
    onDrop();
    conn.close(true);
  });
}
