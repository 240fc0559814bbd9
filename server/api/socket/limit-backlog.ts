import type { Socket } from "socket.io";

/** What may queue for one browser behind the write that it has not yet taken. */
export const MAX_BACKLOG_BYTES = 4 * 2 ** 20;
/** A snapshot or a burst may be over the limit by itself, and a good link takes it in a moment. */
const GRACE_MS = 2000;

/** Drops a browser that does not keep up. It reconnects and asks from its last `seq`. */
export function limitBacklog({ conn }: Socket, onDrop: () => void): void {
  let backlog = 0;
  let overSince: number | undefined;
  conn.on("drain", () => {
    backlog = 0;
    overSince = undefined;
  });
  conn.on("packetCreate", ({ data }: { data?: unknown }) => {
    backlog += typeof data === "string" ? data.length : 0;
    if (backlog <= MAX_BACKLOG_BYTES) return;
    overSince ??= performance.now();
    if (performance.now() - overSince < GRACE_MS) return;
    onDrop();
    conn.close(true);
  });
}
