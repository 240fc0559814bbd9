import { isoTime, type WatchStatus } from "@/lib/model/model";
import type { Watch } from "@/lib/core/state";
import type { Reporter } from "@/server/recorder/reporter";

/** What a watch says of itself: its status, and when the source last backed that up. */
export class Liveness {
  /** When nothing was last known to be missing. An event does not show that: more may follow. */
  completeAt: string | null;
  private status: WatchStatus = "syncing";
  private reconnects: number;
  private broken = false;
  private confirmed: { wall: number; monotonic: number } | undefined;

  constructor(
    private readonly watch: string,
    private readonly reporter: Reporter,
    saved?: Pick<Watch, "reconnects" | "confirmedAt">,
  ) {
    this.completeAt = saved?.confirmedAt ?? null;
    this.reconnects = saved?.reconnects ?? 0;
    if (saved?.confirmedAt)
      this.confirmed = { wall: Date.parse(saved.confirmedAt), monotonic: -Infinity };
  }

  get isLive(): boolean {
    return this.status === "live";
  }

  private get confirmedAt(): string | null {
    return this.confirmed ? isoTime(this.confirmed.wall) : null;
  }

  /** The wall clock counts a laptop's sleep; the monotonic one cannot be set back. */
  silentForMs(): number {
    if (!this.confirmed) return Infinity;
    return Math.max(Date.now() - this.confirmed.wall, performance.now() - this.confirmed.monotonic);
  }

  complete(revision: string): void {
    this.confirm(revision);
    this.completeAt = this.confirmedAt;
  }

  private confirm(revision: string): void {
    this.confirmed = { wall: Date.now(), monotonic: performance.now() };
    this.reporter.sighted({ of: "watch", id: this.watch, revision });
  }

  live(revision: string): void {
    this.confirm(revision);
    if (this.isLive) return;
    if (this.broken) this.reconnects += 1;
    this.broken = false;
    this.report("live");
  }

  /** The link is alive, and changes are still on their way. */
  behind(): void {
    if (this.status !== "syncing") this.report("syncing");
  }

  syncing(error: string): void {
    this.report("syncing", error);
  }

  waiting(status: "retrying" | "failed", error: string, delayMs: number): void {
    this.broken = this.confirmed !== undefined;
    this.report(status, error, isoTime(Date.now() + delayMs));
  }

  private report(to: WatchStatus, error?: string, retryAt?: string): void {
    const { watch, status: from, reconnects, confirmedAt } = this;
    this.status = to;
    const details = { error, retryAt, reconnects, confirmedAt };
    this.reporter.emit({ type: "watch.status", watch, from, to, ...details });
  }
}
