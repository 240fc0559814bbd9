import { isDeepStrictEqual } from "node:util";
import type { ReceiverStatus } from "@/lib/alerts/alert";
import type { Audience } from "@/lib/alerts/holds";
import { HEARTBEAT, type AlertsConfig } from "../config/config";
import { FormerReceivers } from "./former-receivers";
import type { Outbox } from "./outbox";
import { Receiver, type Tick } from "./receiver";
import { takes } from "./routing";
import { Sender, type SenderOptions } from "./send";

/** The receivers and the heartbeat's URL. Each has its own sender, so none waits for another. */
export class Dispatcher {
  private receivers = new Map<string, Receiver>();
  /** Whether each Alertmanager is sent the heartbeat. */
  private beats = false;
  private ping: { url: string; interval: number; sender: Sender; at: number } | undefined;

  readonly formers: FormerReceivers;

  constructor(private readonly options: SenderOptions) {
    this.formers = new FormerReceivers(options, () => {
      for (const receiver of this.receivers.values()) receiver.renewSoon();
    });
  }

  /** A receiver is known by its name, and keeps its counts when its other settings change. */
  configure(settings: AlertsConfig | undefined, outbox: Outbox): void {
    const { receivers = [], heartbeat } = settings ?? {};
    this.formers.configure(receivers, outbox);
    this.beats = heartbeat !== undefined;
    const before = this.receivers;
    this.receivers = new Map(
      receivers.map((config) => {
        const known = before.get(config.name);
        if (known && isDeepStrictEqual(known.config, config)) return [config.name, known];
        known?.sender.retryNow();
        const sender = known?.sender ?? new Sender(config.name, this.options);
        return [config.name, new Receiver(config, sender)];
      }),
    );
    if (heartbeat?.url === undefined) this.ping = undefined;
    else {
      const sender = this.ping?.sender ?? new Sender(HEARTBEAT, this.options);
      if (heartbeat.url !== this.ping?.url) sender.retryNow();
      this.ping = { url: heartbeat.url, interval: heartbeat.interval, sender, at: -Infinity };
    }
  }

  tick(tick: Tick): void {
    for (const receiver of this.receivers.values()) receiver.tick(tick);
    const { ping } = this;
    if (!ping || tick.now - ping.at < ping.interval) return;
    const delivered = () => (ping.at = tick.now);
    ping.sender.offer(() => ({ messages: [{ url: ping.url }], delivered }));
  }

  audiences(outbox: Outbox): Audience[] {
    return Array.from(this.receivers.values(), ({ config, config: { name }, refusedAt }) => ({
      name,
      takes: (alert) => takes(config, alert),
      refuses: ({ kind }) => refusedAt.has(kind),
      hasHeard: (alert) => outbox.entryOf(alert)?.heard.includes(name) ?? false,
      isOwed: (alert) => outbox.entryOf(alert)?.owed.includes(name) ?? false,
    }));
  }

  dropped(receiver: string, count: number): void {
    const status = this.receivers.get(receiver)?.sender.status;
    if (status) status.dropped += count;
    this.options.log.error({ receiver, count }, "resolutions were dropped: too many were waiting");
  }

  statuses(outbox: Outbox): ReceiverStatus[] {
    return this.all().map(({ name, type, sender: { status } }) => {
      const queued = outbox.countOwed(name);
      const isRenewed = type === "alertmanager" && (this.beats || outbox.knownTo(name).length > 0);
      const hasWork = queued > 0 || isRenewed || type === "heartbeat";
      return { name, type, ...status, queued, retrying: status.failure !== undefined && hasWork };
    });
  }

  /** Resolves when the deliveries that are under way have ended. */
  async idle(): Promise<void> {
    await Promise.all(this.all().flatMap(({ sender }) => sender.busy ?? []));
  }

  private all() {
    const { ping } = this;
    return [
      ...[...this.receivers.values()].map(({ config: { name, type }, sender }) => ({
        name,
        type,
        sender,
      })),
      ...(ping ? [{ name: HEARTBEAT, type: "heartbeat" as const, sender: ping.sender }] : []),
    ];
  }
}
