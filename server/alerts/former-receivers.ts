import { sameLabels } from "@/lib/model/labels";
import { groupBy } from "@/lib/util/group-by";
import type { ReceiverConfig } from "../config/config";
import {
  copyFor,
  destinationOf,
  LEASE_MS,
  REPEAT_MS,
  RESEND_MS,
  toAlertmanager,
  withdrawn,
} from "./alertmanager";
import type { Copy, Ending, Outbox, OutboxEntry } from "./outbox";
import { takes } from "./routing";
import { Sender, type SenderOptions } from "./send";

interface Former {
  address: { url: string; headers?: Record<string, string> };
  sender: Sender;
  sentAt: number;
}

/**
 * An Alertmanager goes on paging for a day with what it was sent. This ends what a receiver had sent
 * before it was renamed, moved or removed, whether by a reload or while Watchglass was stopped.
 */
export class FormerReceivers {
  private present: ReceiverConfig[] = [];
  /** By the digest of their URL. */
  private readonly formers = new Map<string, Former>();

  constructor(
    private readonly options: SenderOptions,
    /** Two URLs may lead to one Alertmanager, whose present receiver must then post its alerts again. */
    private readonly onEnded: () => void,
  ) {}

  configure(receivers: readonly ReceiverConfig[], outbox: Outbox): void {
    for (const receiver of this.present) this.remember(destinationOf(receiver), receiver);
    this.present = receivers.filter(({ type }) => type === "alertmanager");
    for (const receiver of this.present) this.formers.delete(destinationOf(receiver).to);
    for (const entry of outbox.entries()) this.adopt(entry, outbox);
    this.settleAll(outbox);
  }

  tick(outbox: Outbox, base: string): void {
    // A request that was under way during a reload has noted its copy since.
    this.settleAll(outbox);
    const now = this.options.now();
    const left = outbox.dueEndings(now).filter(({ copy }) => this.at(copy).length === 0);
    for (const [to, endings] of groupBy(left, ({ copy }) => copy.to)) {
      const [{ copy }] = endings;
      if (!this.formers.has(to) && copy.url !== undefined) this.remember(copy, { url: copy.url });
      const former = this.formers.get(to);
      if (former) this.post(former, endings, outbox, base);
      else this.giveUp(endings, outbox);
    }
  }

  private remember({ to, receiver }: Omit<Copy, "labels">, { url, headers }: Former["address"]) {
    const sender = new Sender(receiver, this.options);
    this.formers.set(to, { address: { url, headers }, sender, sentAt: -Infinity });
  }

  /** The receivers that are now at the Alertmanager which has a copy. */
  private at({ to }: Copy): ReceiverConfig[] {
    return this.present.filter((receiver) => destinationOf(receiver).to === to);
  }

  /** The last release kept no copies, and sent none of an alert's own labels. */
  private adopt(entry: OutboxEntry, outbox: Outbox): void {
    for (const receiver of this.present) {
      if (!entry.heard.includes(receiver.name) || hasCopy(entry, receiver)) continue;
      outbox.sentAs(entry, copyFor(receiver, { ...entry.alert, labels: {} }));
    }
  }

  private settleAll(outbox: Outbox): void {
    for (const entry of outbox.entries()) {
      for (const copy of entry.sentAs ?? []) this.settle(entry, copy, outbox);
    }
  }

  /** A copy stays with its receiver, passes to another at the same URL, or is ended. */
  private settle(entry: OutboxEntry, copy: Copy, outbox: Outbox): void {
    const there = this.at(copy);
    if (there.some(({ name }) => name === copy.receiver)) return;
    const heir = there.find((each) => takes(each, entry.alert) && !hasCopy(entry, each));
    const isTold = entry.alert.ended && !entry.owed.includes(copy.receiver);
    outbox.handOver(entry, copy, heir?.name);
    if (heir ?? isTold) return;
    const now = this.options.now();
    const alert = withdrawn(entry.alert, "its receiver was removed or moved", now);
    outbox.repeatEnding({ alert, copy, until: now + LEASE_MS });
  }

  private post(former: Former, endings: Ending[], outbox: Outbox, base: string): void {
    const now = this.options.now();
    if (now - former.sentAt < RESEND_MS) return;
    const goesOn = ({ alert, copy }: Ending) =>
      outbox.entryOf(alert) !== undefined &&
      this.present.some(
        (each) => takes(each, alert) && sameLabels(copyFor(each, alert).labels, copy.labels),
      );
    former.sender.offer(() => ({
      messages: toAlertmanager(endings, { base, now }).map((body) => ({ ...former.address, body })),
      delivered: () => {
        former.sentAt = now;
        // If that is the same Alertmanager under another URL, each repeat would end a live alert.
        for (const ending of endings) {
          outbox.repeatEnding({ ...ending, until: goesOn(ending) ? now : now + REPEAT_MS });
        }
        this.onEnded();
      },
    }));
  }

  private giveUp(endings: [Ending, ...Ending[]], outbox: Outbox): void {
    const now = this.options.now();
    const untold = endings.filter(({ until }) => until > now + REPEAT_MS);
    for (const ending of endings) outbox.repeatEnding({ ...ending, until: now });
    if (untold.length === 0) return;
    this.options.log.error(
      { receiver: endings[0].copy.receiver, count: untold.length },
      "an Alertmanager with a secret address left the config during a stop, and pages for up to 24 h more: silence its alerts there",
    );
  }
}

function hasCopy({ sentAs = [] }: OutboxEntry, { name }: ReceiverConfig): boolean {
  return sentAs.some(({ receiver }) => receiver === name);
}
