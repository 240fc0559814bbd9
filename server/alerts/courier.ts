import type { ReceiverStatus } from "@/lib/alerts/alert";
import { isoTime } from "@/lib/model/model";
import type { Logger } from "../util/log";
import { Backoff } from "../util/backoff";
import type { Failure, Letter, Send } from "./send";

/** What goes in one delivery. It counts as delivered only once every letter is. */
export interface Parcel {
  letters: Letter[];
  delivered: () => void;
  failed?: (failure: Failure) => void;
}

export interface CourierOptions {
  send: Send;
  now: () => number;
  log: Logger;
  signal: AbortSignal;
  onChange: () => void;
}

/** Delivers to one receiver, a parcel at a time, and backs off while that fails. */
export class Courier {
  readonly status: Omit<ReceiverStatus, "name" | "type" | "queued"> = {
    sent: 0,
    failed: 0,
    dropped: 0,
  };
  /** The delivery that is under way. It never rejects. */
  busy: Promise<void> | undefined;
  private readonly backoff = new Backoff();
  private notBefore = 0;

  constructor(
    private readonly receiver: string,
    private readonly options: CourierOptions,
  ) {}

  /** Asks for a parcel only when it could leave at once, so that it is never out of date. */
  offer(pack: () => Parcel | undefined): void {
    if (this.busy || this.options.now() < this.notBefore) return;
    const parcel = pack();
    if (parcel) this.busy = this.deliver(parcel).finally(() => (this.busy = undefined));
  }

  /** For a receiver whose settings have changed. */
  retryNow(): void {
    this.backoff.reset();
    this.notBefore = 0;
  }

  private async deliver(parcel: Parcel): Promise<void> {
    const { send, signal, onChange } = this.options;
    let failure: Failure | undefined;
    for (const letter of parcel.letters) failure ??= await send(letter, signal);
    if (!failure) this.succeed(parcel);
    else if (!signal.aborted) this.fail(parcel, failure);
    onChange();
  }

  private succeed(parcel: Parcel): void {
    const { receiver, status, options } = this;
    if (status.failure) options.log.info({ receiver }, "alerts are delivered again");
    status.sent++;
    status.deliveredAt = isoTime(options.now());
    status.failure = undefined;
    this.backoff.reset();
    parcel.delivered();
  }

  private fail(parcel: Parcel, failure: Failure): void {
    const { receiver, status, options } = this;
    const { error, retryAfterMs = 0 } = failure;
    const now = options.now();
    if (status.failure?.error !== error) {
      options.log.error({ receiver, error }, "alerts cannot be delivered, and will be retried");
    }
    this.notBefore = now + Math.max(this.backoff.next(), retryAfterMs);
    status.failed++;
    const since = status.failure?.since ?? isoTime(now);
    status.failure = { since, error, retryAt: isoTime(this.notBefore) };
    parcel.failed?.(failure);
  }
}
