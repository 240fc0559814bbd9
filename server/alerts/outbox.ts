import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { labelMap, sameLabels } from "@/lib/model/labels";
import { alertId, alertSchema, heldBack, type Alert, type HeldBack } from "@/lib/alerts/alert";
import { groupBy } from "@/lib/util/group-by";
import type { RecordList } from "../store/records";
import type { Logger } from "../util/log";
import { messageOf } from "../util/errors";
import { takes, type Route } from "./routing";

/** Resolutions that may wait for receivers that are down. Firing alerts are never dropped. */
export const MAX_ENDED = 20_000;

/** An alert as one Alertmanager knows it. */
const copy = z.object({
  receiver: z.string(),
  labels: labelMap,
  /** A digest of the Alertmanager's URL, which may be a secret. The URL is kept too where it is none. */
  to: z.string().default(""),
  url: z.string().optional(),
});
export type Copy = z.infer<typeof copy>;

export const outboxEntry = z.object({
  alert: alertSchema,
  /** The receivers that have yet to be told how it stands now, and since when, in epoch ms. */
  owed: z.array(z.string()),
  owedSince: z.number(),
  /** The receivers that may have heard that it fires, and must therefore hear of its end. */
  heard: z.array(z.string()),
  silenced: z.boolean(),
  /** The receivers that are told of its cause instead. They have not heard, and are not owed. */
  held: z.array(heldBack).optional(),
  sentAs: z.array(copy).optional(),
  /** Set on the end of the one copy in `sentAs`, which is posted again and again until then. */
  repeatUntil: z.number().optional(),
});
export type OutboxEntry = z.infer<typeof outboxEntry>;

/** The end of a copy. It outlives its alert's entry, and its receiver. */
export interface Ending {
  alert: Alert;
  copy: Copy;
  until: number;
}

function keyOf({ to, labels }: Copy): string {
  return JSON.stringify([to, Object.entries(labels).sort()]);
}

interface Standing {
  alerts: readonly Alert[];
  ended: readonly Alert[];
  isSilenced: (alert: Alert) => boolean;
  heldOf: (alert: Alert) => HeldBack[];
  receivers: readonly Route[];
}

/**
 * Who has been told what. Messages are drawn from it when they can be sent, and are not queued, so
 * a receiver that comes back hears how things stand, and a long outage costs no page.
 */
export class Outbox {
  /** Counts the changes that must survive a restart. */
  version = 0;
  private readonly firing = new Map<string, OutboxEntry>();
  private ended: OutboxEntry[] = [];
  /** By the copy that each ends. */
  private readonly endings = new Map<string, Ending>();

  constructor(
    entries: readonly OutboxEntry[],
    private readonly onDropped: (receiver: string, count: number) => void,
  ) {
    for (const entry of entries) {
      const { alert, sentAs: [copy] = [], repeatUntil: until } = entry;
      if (copy && until !== undefined) this.endings.set(keyOf(copy), { alert, copy, until });
      else if (alert.ended) this.ended.push({ ...entry });
      else this.firing.set(alertId(entry.alert), { ...entry });
    }
  }

  entries(): OutboxEntry[] {
    return [...this.ended, ...this.firing.values()];
  }

  /** All that must outlast a restart, or a change of leader. */
  toStore(): OutboxEntry[] {
    const nobody = { owed: [], owedSince: 0, heard: [], silenced: false };
    const endings = Array.from(this.endings.values(), ({ alert, copy, until }) => ({
      ...nobody,
      alert,
      sentAs: [copy],
      repeatUntil: until,
    }));
    return [...this.entries(), ...endings];
  }

  entryOf(alert: Pick<Alert, "kind" | "subject">): OutboxEntry | undefined {
    return this.firing.get(alertId(alert));
  }

  update({ alerts, ended, isSilenced, heldOf, receivers }: Standing, now: number): void {
    for (const alert of ended) this.end(alert, now);
    for (const alert of alerts.filter(({ firedAt }) => firedAt)) {
      const id = alertId(alert);
      const known = this.firing.get(id);
      const entry = known ?? this.add(alert, now);
      // When a silence ends, only what is seen failing is sent: the rest may have recovered.
      const silenced = isSilenced(alert) || (known?.silenced === true && alert.doubt !== undefined);
      const held = silenced ? [] : heldOf(alert);
      const owed = receivers
        .filter((receiver) => !silenced && takes(receiver, alert))
        .map(({ name }) => name)
        .filter((to) => !held.some(({ receiver }) => receiver === to))
        .filter((to) => entry.silenced || entry.owed.includes(to) || !entry.heard.includes(to));
      entry.alert = alert;
      const isSame = silenced === entry.silenced && owed.join() === entry.owed.join();
      if (isSame && isDeepStrictEqual(held, entry.held ?? [])) continue;
      const wasWaiting = entry.owed.length > 0 || entry.held !== undefined;
      this.amend(entry, {
        silenced,
        owed,
        held: held.length > 0 ? held : undefined,
        owedSince: wasWaiting ? entry.owedSince : now,
      });
    }
    this.hurryCauses();
    this.prune(receivers.map(({ name }) => name));
  }

  /** What a receiver has yet to hear. A second firing waits behind the end of the first. */
  owedTo(receiver: string): OutboxEntry[] {
    const isOwed = ({ owed }: OutboxEntry) => owed.includes(receiver);
    const ended = this.ended.filter(isOwed);
    const waiting = new Set(ended.map(({ alert }) => alertId(alert)));
    const firing = [...this.firing.values()].filter(isOwed);
    return [...ended, ...firing.filter(({ alert }) => !waiting.has(alertId(alert)))];
  }

  countOwed(receiver: string): number {
    return this.entries().filter(({ owed }) => owed.includes(receiver)).length;
  }

  /** What is firing, of all that a receiver has heard or is about to. */
  knownTo(receiver: string): OutboxEntry[] {
    return [...this.firing.values()].filter(
      ({ heard, owed }) => heard.includes(receiver) || owed.includes(receiver),
    );
  }

  /** A request that fails may have arrived all the same. */
  attempted(receiver: string, entries: readonly OutboxEntry[]): void {
    for (const entry of entries.filter(({ heard }) => !heard.includes(receiver))) {
      this.amend(entry, { heard: [...entry.heard, receiver] });
    }
  }

  delivered(receiver: string, entries: readonly OutboxEntry[]): void {
    for (const entry of entries) {
      this.amend(entry, { owed: entry.owed.filter((name) => name !== receiver) });
    }
  }

  sentAs(entry: OutboxEntry, copy: Copy): void {
    const all = entry.sentAs ?? [];
    const own = all.find(({ receiver }) => receiver === copy.receiver);
    if (own?.to === copy.to && sameLabels(own.labels, copy.labels)) return;
    this.amend(entry, { sentAs: [...all.filter((each) => each !== own), copy] });
  }

  /** Takes a copy from its receiver, and gives it to that receiver's new name if it has one. */
  handOver(entry: OutboxEntry, copy: Copy, heir: string | undefined): void {
    const renamed = (names: string[]) => [
      ...new Set(names.flatMap((name) => (name === copy.receiver ? (heir ?? []) : name))),
    ];
    const others = entry.sentAs?.filter((each) => each !== copy) ?? [];
    this.amend(entry, {
      heard: renamed(entry.heard),
      // A receiver that has only moved is still owed the end.
      owed: heir === undefined ? entry.owed : renamed(entry.owed),
      sentAs: heir === undefined ? others : [...others, { ...copy, receiver: heir }],
    });
  }

  /** A later time than one that is already set does not stand, so that repeats come to an end. */
  repeatEnding(ending: Ending): void {
    const key = keyOf(ending.copy);
    const known = this.endings.get(key);
    if (known?.alert === ending.alert && known.until <= ending.until) return;
    this.endings.set(key, ending);
    this.version++;
  }

  /** Those that are still due. An alert that fires again must not be ended by its last spell. */
  dueEndings(now: number): Ending[] {
    for (const [key, { alert, until }] of this.endings) {
      const firesAgain = this.entryOf(alert)?.sentAs?.some((copy) => keyOf(copy) === key);
      if (until > now && !firesAgain) continue;
      this.endings.delete(key);
      this.version++;
    }
    return [...this.endings.values()];
  }

  /** A cause is sent no later than the first alert that is held back for it would have been. */
  private hurryCauses(): void {
    for (const { held = [], owedSince } of this.firing.values()) {
      for (const { receiver, by } of held) {
        const cause = this.entryOf(by);
        if (cause?.owed.includes(receiver) && cause.owedSince > owedSince) {
          this.amend(cause, { owedSince });
        }
      }
    }
  }

  /** It starts as silenced, because the end of a silence is what has every receiver told. */
  private add(alert: Alert, now: number): OutboxEntry {
    const entry = { alert, owed: [], owedSince: now, heard: [], silenced: true };
    this.firing.set(alertId(alert), entry);
    this.version++;
    return entry;
  }

  /** A receiver that was down all along hears of the end too, or it would never know of the alert. */
  private end(alert: Alert, now: number): void {
    const { heard = [], owed = [], sentAs } = this.firing.get(alertId(alert)) ?? {};
    const all = [...new Set([...heard, ...owed])];
    this.firing.delete(alertId(alert));
    this.ended.push({ alert, owed: all, owedSince: now, heard, sentAs, silenced: false });
    this.version++;
  }

  private prune(receivers: readonly string[]): void {
    const isKept = (name: string) => receivers.includes(name);
    for (const entry of this.entries()) {
      if (entry.owed.every(isKept) && entry.heard.every(isKept)) continue;
      this.amend(entry, { owed: entry.owed.filter(isKept), heard: entry.heard.filter(isKept) });
    }
    const before = this.ended.length;
    this.ended = this.ended.filter(({ owed }) => owed.length > 0);
    const dropped = this.ended.splice(0, this.ended.length - MAX_ENDED).flatMap(({ owed }) => owed);
    for (const [name, { length }] of groupBy(dropped, (name) => name)) this.onDropped(name, length);
    if (this.ended.length !== before) this.version++;
  }

  private amend(entry: OutboxEntry, change: Partial<OutboxEntry>): void {
    Object.assign(entry, change);
    this.version++;
  }
}

const RETRY_MS = 10_000;

/** Writes the outbox down behind the deliveries, which never wait for it: the disk may be full. */
export class OutboxSaver {
  /** Why the last write failed. */
  error: string | undefined;
  private savedVersion = 0;
  private notBefore = 0;
  private writing: Promise<void> | undefined;

  constructor(
    private readonly stored: RecordList<OutboxEntry>,
    private readonly outbox: Outbox,
    private readonly log: Logger,
  ) {}

  saveSoon(now: number): void {
    if (this.writing || now < this.notBefore) return;
    this.writing = this.write().finally(() => {
      this.writing = undefined;
      if (this.error !== undefined) this.notBefore = now + RETRY_MS;
    });
  }

  async save(): Promise<void> {
    await this.writing;
    await this.write();
  }

  private async write(): Promise<void> {
    const { version } = this.outbox;
    if (version === this.savedVersion) return;
    try {
      await this.stored.change(() => this.outbox.toStore());
      this.savedVersion = version;
      this.error = undefined;
    } catch (error) {
      // Its words may name a temporary file, and would then differ at each try.
      if (this.error !== undefined) return;
      this.error = messageOf(error);
      this.log.error({ error: this.error }, "a restart would send the firing alerts again");
    }
  }
}
