import type { Alert, AlertKind } from "@/lib/alerts/alert";
import { gravestFirst } from "@/lib/alerts/read-alert";
import { groupBy } from "@/lib/util/group-by";
import type { AlertsConfig, ReceiverConfig } from "../config/config";
import type { Courier, Parcel } from "./courier";
import type { Entry, Ledger } from "./ledger";
import { RESEND_MS, toAlertmanager, toHeartbeat } from "./to-alertmanager";
import { toSlack } from "./to-slack";
import { toWebhook } from "./to-webhook";

/** These may be about what one message holds, and not about the receiver. */
const REFUSALS = [400, 413, 422];

export interface Round {
  settings: AlertsConfig;
  ledger: Ledger;
  base: string;
  now: number;
}

/** Chooses what one receiver is sent next, and puts it in that receiver's form. */
export class Receiver {
  private readonly refusedAt = new Map<AlertKind, number>();
  private resentAt = -Infinity;
  private beatAt = -Infinity;

  constructor(
    readonly config: ReceiverConfig,
    readonly courier: Courier,
  ) {}

  tick(round: Round): void {
    const isAlertmanager = this.config.type === "alertmanager";
    this.courier.offer(
      () => this.news(round) ?? (isAlertmanager ? this.renewal(round) : undefined),
    );
  }

  /** The group that has waited longest. A kind that was refused goes behind the others. */
  private news(round: Round): Parcel | undefined {
    const { name } = this.config;
    const { ledger, settings, now } = round;
    const groups = groupBy(ledger.owedTo(name), ({ alert }) => `${alert.kind} ${!alert.ended}`);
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
    ledger.attempted(name, entries);
    return {
      letters: this.address(this.write(entries, round)),
      delivered: () => {
        this.refusedAt.delete(kind);
        ledger.delivered(name, entries);
      },
      failed: ({ status = 0 }) => {
        if (REFUSALS.includes(status)) this.refusedAt.set(kind, now);
      },
    };
  }

  private write(entries: Entry[], { ledger, base, now }: Round): unknown[] {
    const { name, type, labels } = this.config;
    const alerts = entries.map(({ alert }) => alert).sort(gravestFirst) as [Alert, ...Alert[]];
    if (type === "alertmanager") return toAlertmanager(alerts, { base, now, labels });
    const firing = ledger.knownTo(name).filter(({ alert }) => alert.kind === alerts[0].kind).length;
    return [(type === "slack" ? toSlack : toWebhook)({ alerts, firing, base })];
  }

  /** Silenced alerts that it has heard of are renewed too, or it would take them for resolved. */
  private renewal({ settings: { heartbeat }, ledger, base, now }: Round): Parcel | undefined {
    const { name, labels } = this.config;
    const context = { base, now, labels };
    const beats = heartbeat !== undefined && now - this.beatAt >= heartbeat.interval;
    const resends = now - this.resentAt >= RESEND_MS;
    const alerts = (resends ? ledger.knownTo(name) : [])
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
    if (bodies.length > 0) return { letters: this.address(bodies), delivered };
    delivered();
    return undefined;
  }

  private address(bodies: unknown[]) {
    const { url, headers } = this.config;
    return bodies.map((body) => ({ url, headers, body }));
  }
}
