import { isDeepStrictEqual } from "node:util";
import { alertId } from "@/lib/alerts/alert";
import { silenceSchema } from "@/lib/alerts/silence";
import { freshen } from "@/lib/core/reduce";
import { isoTime } from "@/lib/model/fields";
import type { Config } from "../config/config";
import type { Recorder } from "../recorder/recorder";
import type { Term } from "../replicas/membership";
import type { Records } from "../store/records";
import { isEveryAddress } from "../util/address";
import { messageOf } from "../util/errors";
import type { Logger } from "../util/log";
import { every } from "../util/signals";
import { Alerting } from "./alerting";
import { outboxEntry, type OutboxEntry } from "./outbox";
import { send } from "./send";
import { Silences } from "./silences";

const TICK_MS = 1000;
/**
 * A delivery that is cut short is sent again after the restart, so it gets a moment to finish. Less
 * among replicas, where the next leader is waiting.
 */
const STOP_GRACE_MS = { sole: 2000, shared: 1000 };
const NOT_LEADING = { error: "this replica may no longer be the leader" };

export async function openAlertRecords(records: Records, { clock }: Recorder) {
  return {
    silences: new Silences(await records.list("silences", silenceSchema), () => clock.now()),
    outbox: await records.list("alerts", outboxEntry),
    /** What replicas told the receivers while they were cut off, until a leader has taken it over. */
    sentAlone: await records.list("alerts-sent-alone", outboxEntry),
  };
}

interface Options {
  records: Awaited<ReturnType<typeof openAlertRecords>>;
  recorder: Recorder;
  log: Logger;
  term: Term;
}

/** Judges and pages for one term. Nothing is judged or sent until a config is applied. */
export class Paging {
  alerting: Alerting;
  private readonly sending = new AbortController();
  private configure: (() => void) | undefined;
  private adopting: Promise<void> | undefined;

  constructor(private readonly options: Options) {
    this.alerting = this.fromRecords();
    every(TICK_MS, options.term.signal, () => this.tick());
  }

  apply({ alerts, server }: Config, url: string): void {
    if (alerts?.receivers.length && !server.publicUrl && isEveryAddress(server.host)) {
      this.options.log.warn(`Alerts link to ${url}, which nobody can open: set server.publicUrl`);
    }
    this.configure = () =>
      this.alerting.configure(alerts, server.publicUrl ?? url.replace(/\/$/, ""));
    this.configure();
  }

  /** Call it after the term's signal has aborted. */
  async stopped(): Promise<void> {
    const { term, records, log } = this.options;
    const graceMs = STOP_GRACE_MS[term.isShared ? "shared" : "sole"];
    const timer = setTimeout(() => this.sending.abort(), graceMs);
    await this.adopting;
    await this.alerting.settle();
    clearTimeout(timer);
    this.sending.abort();
    if (!term.isAlone()) return;
    await records.sentAlone
      .change((others) => [...others, ...this.alerting.told()])
      .catch((error: unknown) => {
        log.error({ error: messageOf(error) }, "what was paged while alone will not be resolved");
      });
  }

  private tick(): void {
    const { term, records, log } = this.options;
    if (this.adopting ?? !term.mayPage()) return;
    if (term.isAlone() || records.sentAlone.items.length === 0) {
      this.alerting.tick();
      return;
    }
    this.adopting = this.adopt()
      .catch((error: unknown) => {
        log.error({ error: messageOf(error) }, "what a replica paged alone was not taken over");
        if (term.mayPage()) this.alerting.tick();
      })
      .finally(() => (this.adopting = undefined));
  }

  /** So that those alerts are not sent once more, and are resolved when they are over. */
  private async adopt(): Promise<void> {
    const { outbox, sentAlone } = this.options.records;
    const sent = sentAlone.items;
    await this.alerting.settle();
    await outbox.change((own) => sent.reduce(withSentAlone, [...own]));
    this.alerting = this.fromRecords();
    this.configure?.();
    await sentAlone.change((all) =>
      all.filter((entry) => !sent.some((taken) => isDeepStrictEqual(entry, taken))),
    );
  }

  private fromRecords(): Alerting {
    const { records, recorder, log, term } = this.options;
    const now = () => recorder.clock.now();
    return new Alerting({
      // Not `current()`, which would copy every node to say when it was last seen.
      state() {
        const state = recorder.committed();
        return freshen(state, isoTime(now()), recorder.sightings.freshness(state, []));
      },
      silences: () => records.silences.list(),
      stored: records.outbox,
      // A delivery may be several messages, and the process may freeze between two.
      send: (...message) => (term.mayPage() ? send(...message) : Promise.resolve(NOT_LEADING)),
      now,
      log,
      signal: this.sending.signal,
      record: (event) => recorder.emit(event),
      onChange() {
        if (!term.signal.aborted) recorder.emit({ type: "alerts.changed" });
      },
    });
  }
}

/** A receiver has heard what either has told it. */
function withSentAlone(entries: OutboxEntry[], sent: OutboxEntry): OutboxEntry[] {
  const own = entries.find(({ alert }) => !alert.ended && alertId(alert) === alertId(sent.alert));
  if (!own) return [...entries, sent];
  if (sent.alert.ended) return entries;
  const told = sent.heard.filter((name) => !sent.owed.includes(name));
  const copies = sent.sentAs?.filter(({ receiver }) => !own.heard.includes(receiver)) ?? [];
  return entries.with(entries.indexOf(own), {
    ...own,
    heard: [...new Set([...own.heard, ...sent.heard])],
    owed: own.owed.filter((name) => !told.includes(name)),
    sentAs: [...(own.sentAs ?? []), ...copies],
  });
}
