import { isDeepStrictEqual } from "node:util";
import type { ReceiverStatus } from "@/lib/alerts/alert";
import type { Audience } from "@/lib/alerts/holds";
import { HEARTBEAT, type AlertsConfig, type ReceiverConfig } from "../config/config";
import { inBatches, withdrawn } from "./alertmanager";
import type { Outbox } from "./outbox";
import { Receiver, type Tick } from "./receiver";
import { takes } from "./routing";
import { Sender, type Delivery, type SenderOptions } from "./send";

/** How long an Alertmanager that has left the config is tried, with the end of what it was sent. */
const FAREWELL_MS = 3_600_000;

/** The receivers and the heartbeat's URL. Each has its own sender, so none waits for another. */
export class Dispatcher {
  private receivers = new Map<string, Receiver>();
  /** Whether each Alertmanager is sent the heartbeat. */
  private beats = false;
  private ping: { url: string; interval: number; sender: Sender; at: number } | undefined;

  private readonly farewells = new Set<{ sender: Sender; delivery: Delivery; until: number }>();

  constructor(private readonly options: SenderOptions) {}

  /** A receiver is known by its name, and keeps its counts when its other settings change. */
  configure(settings: AlertsConfig | undefined, outbox: Outbox, base: string): void {
    const { receivers = [], heartbeat } = settings ?? {};
    for (const { config } of this.receivers.values()) {
      if (config.type === "alertmanager") this.retire(config, receivers, outbox, base);
    }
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

  sayFarewells(): void {
    for (const farewell of this.farewells) {
      if (farewell.until < this.options.now()) this.farewells.delete(farewell);
      else farewell.sender.offer(() => farewell.delivery);
    }
  }

  /** An Alertmanager would go on paging for a day with what it was sent under a name that has gone. */
  private retire(receiver: ReceiverConfig, next: ReceiverConfig[], outbox: Outbox, base: string) {
    const { name, url, headers, labels } = receiver;
    if (next.some((each) => each.name === name)) return;
    const heirs = next.filter((each) => each.url === url && isDeepStrictEqual(each.labels, labels));
    const now = this.options.now();
    const ends = outbox
      .entries()
      .filter(({ alert }) => alert.ended ?? !heirs.some((heir) => takes(heir, alert)))
      .flatMap((entry) => withdrawn(entry, "its receiver was removed", { base, now, receiver }));
    if (ends.length === 0) return;
    const messages = inBatches(ends).map((body) => ({ url, headers, body }));
    const delivery = { messages, delivered: (): void => void this.farewells.delete(farewell) };
    const farewell = { sender: new Sender(name, this.options), delivery, until: now + FAREWELL_MS };
    this.farewells.add(farewell);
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
