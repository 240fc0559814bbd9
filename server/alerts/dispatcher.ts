import { isDeepStrictEqual } from "node:util";
import type { AlertHistory } from "./history";
import type { Alert, AlertKind, ReceiverStatus } from "@/lib/alerts/alert";
import type { Audience } from "@/lib/alerts/holds";
import { gravestFirst } from "@/lib/alerts/read-alert";
import { groupBy } from "@/lib/util/group-by";
import { HEARTBEAT, type AlertsConfig, type ReceiverConfig } from "../config/config";
import { Sender, type SenderOptions, type Delivery } from "./send";
import type { OutboxEntry, Outbox } from "./outbox";
import { RESEND_MS, toAlertmanager, toHeartbeat, toSlack, toWebhook } from "./formats";

/** The receivers and the heartbeat's URL. Each has its own sender, so none waits for another. */
export class Dispatcher {
  private receivers = new Map<string, Receiver>();
  /** Whether each Alertmanager is sent the heartbeat. */
  private beats = false;
  private ping: { url: string; interval: number; sender: Sender; at: number } | undefined;

  constructor(private readonly options: SenderOptions) {}

  /** A receiver is known by its name, and keeps its counts when its other settings change. */
  configure({ receivers = [], heartbeat }: Partial<AlertsConfig> = {}): void {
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
    return Array.from(this.receivers.values(), ({ config: { name, kinds }, refusedAt }) => ({
      name,
      takes: ({ kind }) => kinds.includes(kind),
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

/** These may be about what one message holds, and not about the receiver. */
const REFUSALS = [400, 413, 422];

interface Tick {
  settings: AlertsConfig;
  outbox: Outbox;
  history: AlertHistory;
  base: string;
  now: number;
}

/** Chooses what one receiver is sent next, and puts it in that receiver's form. */
class Receiver {
  readonly refusedAt = new Map<AlertKind, number>();
  private resentAt = -Infinity;
  private beatAt = -Infinity;

  constructor(
    readonly config: ReceiverConfig,
    readonly sender: Sender,
  ) {}

  tick(tick: Tick): void {
    const isAlertmanager = this.config.type === "alertmanager";
    this.sender.offer(() => this.news(tick) ?? (isAlertmanager ? this.renewal(tick) : undefined));
  }

  /** The group that has waited longest. A kind that was refused goes behind the others. */
  private news(tick: Tick): Delivery | undefined {
    const { name } = this.config;
    const { outbox, settings, now } = tick;
    const groups = groupBy(outbox.owedTo(name), ({ alert }) => `${alert.kind} ${!alert.ended}`);
    const [next] = [...groups.values()]
      .map((entries) => ({
        entries,
        kind: entries[0].alert.kind,
        since: entries.reduce((first, { owedSince }) => Math.min(first, owedSince), now),
      }))
      .filter(({ since }) => now - since >= settings.groupWait)
      .map((group) => ({ ...group, turn: this.refusedAt.get(group.kind) ?? group.since }))
      .sort((a, b) => a.turn - b.turn || a.since - b.since);
    if (!next) return undefined;

    const { entries, kind } = next;
    const alerts = entries.map(({ alert }) => alert);
    outbox.attempted(name, entries);
    return {
      messages: this.address(this.write(entries, tick)),
      delivered: () => {
        this.refusedAt.delete(kind);
        outbox.delivered(name, entries);
        tick.history.sent(name, alerts);
      },
      failed: ({ status = 0 }) => {
        if (REFUSALS.includes(status)) this.refusedAt.set(kind, now);
      },
    };
  }

  private write(entries: OutboxEntry[], { outbox, base, now }: Tick): unknown[] {
    const { name, type, labels } = this.config;
    const alerts = entries.map(({ alert }) => alert).sort(gravestFirst) as [Alert, ...Alert[]];
    if (type === "alertmanager") return toAlertmanager(alerts, { base, now, labels });
    const firing = outbox.knownTo(name).filter(({ alert }) => alert.kind === alerts[0].kind).length;
    return [(type === "slack" ? toSlack : toWebhook)({ alerts, firing, base })];
  }

  /** Silenced alerts that it has heard of are renewed too, or it would take them for resolved. */
  private renewal({ settings: { heartbeat }, outbox, base, now }: Tick): Delivery | undefined {
    const { name, labels } = this.config;
    const context = { base, now, labels };
    const beats = heartbeat !== undefined && now - this.beatAt >= heartbeat.interval;
    const resends = now - this.resentAt >= RESEND_MS;
    const alerts = (resends ? outbox.knownTo(name) : [])
      .filter(({ heard }) => heard.includes(name))
      .map(({ alert }) => alert);
    const bodies = [
      ...(beats ? [toHeartbeat(heartbeat.interval, context)] : []),
      ...toAlertmanager(alerts, context),
    ];
    const delivered = () => {
      if (beats) this.beatAt = now;
      if (resends) this.resentAt = now;
    };
    if (bodies.length > 0) return { messages: this.address(bodies), delivered };
    delivered();
    return undefined;
  }

  private address(bodies: unknown[]) {
    const { url, headers } = this.config;
    return bodies.map((body) => ({ url, headers, body }));
  }
}
