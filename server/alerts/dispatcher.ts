import { isDeepStrictEqual } from "node:util";
import type { ReceiverStatus } from "@/lib/alerts/alert";
import { HEARTBEAT, type AlertsConfig } from "../config/config";
import { Courier, type CourierOptions } from "./courier";
import type { Ledger } from "./ledger";
import { Receiver, type Round } from "./receiver";

/** The receivers and the heartbeat's URL. Each has its own courier, so none waits for another. */
export class Dispatcher {
  private receivers = new Map<string, Receiver>();
  private ping: { url: string; interval: number; courier: Courier; at: number } | undefined;

  constructor(private readonly options: CourierOptions) {}

  /** A receiver is known by its name, and keeps its counts when its other settings change. */
  configure({ receivers = [], heartbeat }: Partial<AlertsConfig> = {}): void {
    const before = this.receivers;
    this.receivers = new Map(
      receivers.map((config) => {
        const known = before.get(config.name);
        if (known && isDeepStrictEqual(known.config, config)) return [config.name, known];
        known?.courier.retryNow();
        const courier = known?.courier ?? new Courier(config.name, this.options);
        return [config.name, new Receiver(config, courier)];
      }),
    );
    if (heartbeat?.url === undefined) this.ping = undefined;
    else {
      const courier = this.ping?.courier ?? new Courier(HEARTBEAT, this.options);
      if (heartbeat.url !== this.ping?.url) courier.retryNow();
      this.ping = { url: heartbeat.url, interval: heartbeat.interval, courier, at: -Infinity };
    }
  }

  tick(round: Round): void {
    for (const receiver of this.receivers.values()) receiver.tick(round);
    const { ping } = this;
    if (!ping || round.now - ping.at < ping.interval) return;
    const delivered = () => (ping.at = round.now);
    ping.courier.offer(() => ({ letters: [{ url: ping.url }], delivered }));
  }

  dropped(receiver: string, count: number): void {
    const status = this.receivers.get(receiver)?.courier.status;
    if (status) status.dropped += count;
    this.options.log.error({ receiver, count }, "resolutions were dropped: too many were waiting");
  }

  statuses(ledger: Ledger): ReceiverStatus[] {
    return this.all().map(({ name, type, courier }) => ({
      name,
      type,
      ...courier.status,
      queued: ledger.countOwed(name),
    }));
  }

  /** Resolves when the deliveries that are under way have ended. */
  async idle(): Promise<void> {
    await Promise.all(this.all().flatMap(({ courier }) => courier.busy ?? []));
  }

  private all() {
    const { ping } = this;
    return [
      ...[...this.receivers.values()].map(({ config: { name, type }, courier }) => ({
        name,
        type,
        courier,
      })),
      ...(ping ? [{ name: HEARTBEAT, type: "heartbeat" as const, courier: ping.courier }] : []),
    ];
  }
}
