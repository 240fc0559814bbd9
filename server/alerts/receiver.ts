import type { Alert, AlertKind } from "@/lib/alerts/alert";
import { gravestFirst } from "@/lib/alerts/read-alert";
import { groupBy } from "@/lib/util/group-by";
import type { AlertsConfig, ReceiverConfig } from "../config/config";
import {
  destinationOf,
  postsOf,
  REPEAT_MS,
  RESEND_MS,
  toAlertmanager,
  toHeartbeat,
} from "./alertmanager";
import { dedupKey, toPagerDuty, toSlack, toTeams, toWebhook } from "./formats";
import type { AlertHistory } from "./history";
import type { Outbox, OutboxEntry } from "./outbox";
import type { Delivery, Sender } from "./send";

/** These may be about what one message holds, and not about the receiver. */
const REFUSALS = [400, 413, 422];

/** PagerDuty takes one event a request, and limits their rate, so a delivery must fit between two refusals. */
const MOST_EVENTS = 20;

const writers = { webhook: toWebhook, slack: toSlack, teams: toTeams };

/** What to send, and what to note once it has arrived. */
interface Written {
  bodies: unknown[];
  arrived?: () => void;
}

export interface Tick {
  settings: AlertsConfig;
  outbox: Outbox;
  history: AlertHistory;
  base: string;
  now: number;
}

/** Chooses what one receiver is sent next, and puts it in that receiver's form. */
export class Receiver {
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

    const { kind } = next;
    const entries = this.config.type === "pagerduty" ? firstEvents(next.entries) : next.entries;
    const alerts = entries.map(({ alert }) => alert);
    const { bodies, arrived } = this.write(entries, tick);
    outbox.attempted(name, entries);
    return {
      messages: this.address(bodies),
      delivered: () => {
        arrived?.();
        this.refusedAt.delete(kind);
        outbox.delivered(name, entries);
        tick.history.sent(name, alerts);
      },
      failed: ({ status = 0 }) => {
        if (REFUSALS.includes(status)) this.refusedAt.set(kind, now);
      },
    };
  }

  private write(entries: OutboxEntry[], tick: Tick): Written {
    const { name, type, routingKey } = this.config;
    if (type === "alertmanager") return this.post(entries, tick);
    const { outbox, base } = tick;
    const alerts = entries.map(({ alert }) => alert).sort(gravestFirst) as [Alert, ...Alert[]];
    const firing = outbox.knownTo(name).filter(({ alert }) => alert.kind === alerts[0].kind);
    if (type !== "pagerduty")
      return { bodies: [writers[type]({ alerts, firing: firing.length, base })] };
    // An address is resolved with the last of the upstreams that share it.
    const open = new Set(
      alerts[0].ended
        ? firing.filter(({ heard }) => heard.includes(name)).map(({ alert }) => dedupKey(alert))
        : [],
    );
    const events = [...groupBy(alerts, dedupKey)].filter(([key]) => !open.has(key));
    return { bodies: events.map(([, same]) => toPagerDuty({ alerts: same, base }, routingKey)) };
  }

  private post(entries: OutboxEntry[], { outbox, base, now }: Tick): Written {
    const { config } = this;
    const pairs = entries.map((entry) => ({ entry, posts: postsOf(entry, config, now) }));
    const posts = pairs.flatMap((pair) => pair.posts).filter((post) => post !== undefined);
    // A first request that fails may have arrived. Older labels are kept until they have been ended.
    for (const {
      entry,
      posts: [old, present],
    } of pairs)
      if (!old) outbox.sentAs(entry, present.copy);
    const arrived = () => {
      for (const {
        entry,
        posts: [, present],
      } of pairs)
        outbox.sentAs(entry, present.copy);
      for (const post of posts) {
        if (post.alert.ended) outbox.repeatEnding({ ...post, until: now + REPEAT_MS });
      }
    };
    return { bodies: toAlertmanager(posts, { base, now }), arrived };
  }

  /** For when something else may have ended what this Alertmanager holds. */
  renewSoon(): void {
    this.resentAt = -Infinity;
  }

  /** Silenced alerts that it has heard of are renewed too, or it would take them for resolved. */
  private renewal(tick: Tick): Delivery | undefined {
    const {
      settings: { heartbeat },
      outbox,
      base,
      now,
    } = tick;
    const { config: receiver } = this;
    const beats = heartbeat !== undefined && now - this.beatAt >= heartbeat.interval;
    const resends = now - this.resentAt >= RESEND_MS;
    const known = outbox
      .knownTo(receiver.name)
      .filter(({ heard }) => heard.includes(receiver.name));
    const relabelled = (entry: OutboxEntry) => postsOf(entry, receiver, now)[0] !== undefined;
    const renewed = this.post(resends ? known : known.filter(relabelled), tick);
    const { to } = destinationOf(receiver);
    const endings = resends ? outbox.dueEndings(now).filter(({ copy }) => copy.to === to) : [];
    const bodies = [
      ...(beats ? [toHeartbeat(heartbeat.interval, receiver.labels, { base, now })] : []),
      ...toAlertmanager(endings, { base, now }),
      ...renewed.bodies,
    ];
    const delivered = () => {
      for (const ending of endings) outbox.repeatEnding({ ...ending, until: now + REPEAT_MS });
      renewed.arrived?.();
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

function firstEvents(entries: OutboxEntry[]): OutboxEntry[] {
  return [...groupBy(entries, ({ alert }) => dedupKey(alert)).values()]
    .slice(0, MOST_EVENTS)
    .flat();
}
