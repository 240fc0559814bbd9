import type { EventBody } from "@/lib/core/events";
import { AlertHistory } from "./history";
import {
  alertKinds,
  alertStates,
  type Alert,
  type AlertReport,
  type AlertState,
  type ListedAlert,
  type Routed,
  type TestResult,
} from "@/lib/alerts/alert";
import { causesIn } from "@/lib/alerts/causes";
import { coveredBy, selectsAlert } from "@/lib/alerts/coverage";
import { Holds } from "@/lib/alerts/holds";
import { maintenanceNews } from "@/lib/alerts/maintenance";
import { gravestFirst } from "@/lib/alerts/read-alert";
import { isActive, silencer, type Matcher, type Silence } from "@/lib/alerts/silence";
import { Tracker } from "@/lib/alerts/tracker";
import type { State } from "@/lib/core/state";
import type { Labels } from "@/lib/model/labels";
import { groupBy } from "@/lib/util/group-by";
import type { AlertsConfig } from "../config/config";
import type { RecordList } from "../store/records";
import { Refusal } from "../util/errors";
import { Dispatcher } from "./dispatcher";
import { Outbox, OutboxSaver, type OutboxEntry } from "./outbox";
import { takes } from "./routing";
import { sendAll, type SenderOptions } from "./send";
import { testMessages } from "./test-message";

/** Of each state, in a report. */
const MOST_LISTED = 200;

interface Options extends SenderOptions {
  state: () => State;
  silences: () => Silence[];
  stored: RecordList<OutboxEntry>;
  record?: (event: EventBody) => void;
}

/** Judges the state at each tick, and has the receivers told. It has no timer of its own. */
export class Alerting {
  private readonly dispatcher: Dispatcher;
  private readonly outbox: Outbox;
  private readonly saver: OutboxSaver;
  private readonly history: AlertHistory;
  private readonly testing = new Set<string>();
  private tracker: Tracker;
  private holds: Holds;
  private settings: AlertsConfig | undefined;
  private base = "";
  /** What a report would show besides the alerts, when a change was last announced. */
  private shown = "";

  constructor(private readonly options: Options) {
    const { stored, log } = options;
    const onChange = () => {
      this.saver.saveSoon(options.now());
      this.announce();
    };
    this.dispatcher = new Dispatcher({ ...options, onChange });
    this.outbox = new Outbox(stored.items, (name, count) => this.dispatcher.dropped(name, count));
    this.saver = new OutboxSaver(stored, this.outbox, log);
    const firing = stored.items.filter(({ alert }) => !alert.ended);
    this.tracker = new Tracker(firing.map(({ alert }) => alert));
    this.holds = new Holds(firing);
    this.history = new AlertHistory(firing, (event) => options.record?.(event));
  }

  /** Without settings nothing is judged, and what was firing is forgotten. */
  configure(settings: AlertsConfig | undefined, base: string): void {
    const wasOn = this.settings !== undefined;
    this.settings = settings;
    this.base = base;
    this.dispatcher.configure(settings, this.outbox);
    if (!settings) {
      const now = this.options.now();
      const ended = this.tracker.alerts();
      this.history.follow([], [], () => false);
      const nobody = { isSilenced: () => false, heldOf: () => [], receivers: [] };
      this.outbox.update({ alerts: [], ended, ...nobody }, now);
      this.holds = new Holds();
      this.tracker = new Tracker();
      this.saver.saveSoon(now);
    }
    if (settings ?? wasOn) this.announce();
  }

  tick(): void {
    const { settings, outbox, base, tracker, holds, options } = this;
    this.dispatcher.formers.tick(outbox, base);
    this.recordMaintenance();
    if (!settings) {
      this.saver.saveSoon(options.now());
      return;
    }
    const state = options.state();
    const now = options.now();
    const { ended, changed } = tracker.advance(state, now, settings);
    const silenceOf = silencer(options.silences(), now);
    const isSilenced = (alert: Routed) => silenceOf(alert) !== undefined;
    const audiences = this.dispatcher.audiences(outbox);
    const review = { alerts: tracker.alerts(), causesOf: causesIn(state), audiences, isSilenced };
    for (const id of holds.review({ ...settings, ...review }, now)) tracker.fire(id, now);
    const { receivers } = settings;
    const heldOf = (alert: Alert) => holds.of(alert);
    outbox.update({ alerts: tracker.alerts(), ended, isSilenced, heldOf, receivers }, now);
    this.history.follow(tracker.alerts(), ended, isSilenced);
    this.dispatcher.tick({ settings, outbox, history: this.history, base, now });
    this.saver.saveSoon(now);
    if (changed || this.shown !== this.surroundings()) this.announce();
  }

  /** Says that a report would now be different. */
  announce(): void {
    this.shown = this.surroundings();
    this.options.onChange();
  }

  report(selector?: Labels): AlertReport {
    const all = this.listed();
    const isSelected = selector && selectsAlert(this.options.state(), selector);
    const listed = isSelected ? all.filter(isSelected) : all;
    const byState = groupBy(listed, ({ state }) => state);
    const inState = (state: AlertState) => byState.get(state) ?? [];
    return {
      enabled: this.settings !== undefined,
      counts: {
        firing: inState("firing").length,
        pending: inState("pending").length,
        silenced: inState("silenced").length,
      },
      heldBack: inState("firing").filter(isHeld).length,
      alerts: alertStates.flatMap((state) =>
        inState(state)
          .toSorted((a, b) => howHeld(a) - howHeld(b) || gravestFirst(a, b))
          .slice(0, MOST_LISTED),
      ),
      silences: this.options.silences(),
      receivers: this.dispatcher.statuses(this.outbox),
      unsaved: this.saver.error,
      elsewhere: selector && all.length - listed.length,
    };
  }

  /** What a silence would cover, whether or not it is failing. */
  coveredBy(silence: Matcher): string[] {
    return coveredBy(silence, this.options.state(), this.tracker.alerts());
  }

  /** Sends a receiver a message that is marked as a test. It changes no alert, count or backoff. */
  async test(name: string): Promise<TestResult> {
    const { options, testing, base } = this;
    const receiver = this.settings?.receivers.find((each) => each.name === name);
    if (!receiver) throw new Refusal("not-found", "there is no receiver with that name");
    if (testing.has(name)) throw new Refusal("conflict", "a test of that receiver is under way");
    testing.add(name);
    const failure = await sendAll(testMessages(receiver, base, options.now()), options);
    testing.delete(name);
    options.log.info({ receiver: name, error: failure?.error }, "a receiver was tested");
    return { delivered: !failure, error: failure?.error };
  }

  /** For metrics. `firing` leaves out what is silenced, and counts what is held back. */
  stats() {
    const firing = this.listed().filter(({ state }) => state === "firing");
    return {
      enabled: this.settings !== undefined,
      firing: countByKind(firing),
      heldBack: countByKind(firing.filter(isHeld)),
      receivers: this.dispatcher.statuses(this.outbox),
    };
  }

  /** Who has been told what. */
  told(): OutboxEntry[] {
    return this.outbox.entries();
  }

  /** Resolves once the deliveries under way have ended, and are written down. */
  async settle(): Promise<void> {
    await this.dispatcher.idle();
    await this.saver.save();
  }

  private recordMaintenance(): void {
    const { silences, state, now, record } = this.options;
    const planned = silences().filter(({ startsAt }) => startsAt !== undefined);
    if (planned.length === 0) return;
    for (const event of maintenanceNews(planned, state().maintenance, now())) record?.(event);
  }

  private listed(): ListedAlert[] {
    const receivers = this.settings?.receivers ?? [];
    const silenceOf = silencer(this.options.silences(), this.options.now());
    return this.tracker.alerts().map((alert) => {
      const silence = silenceOf(alert)?.id;
      const state = silence ? "silenced" : alert.firedAt ? "firing" : "pending";
      const { held: from, owed = [], heard = [] } = this.outbox.entryOf(alert) ?? {};
      const fromAll = owed.length + heard.length === 0;
      const heldBack = from && state === "firing" ? { from, fromAll } : undefined;
      const unrouted =
        (receivers.length > 0 && !receivers.some((to) => takes(to, alert))) || undefined;
      return { ...alert, state, silence, heldBack, unrouted };
    });
  }

  /** A silence runs out, a disk fills and a backlog shifts with nobody to announce it. */
  private surroundings(): string {
    const now = this.options.now();
    const active = this.options.silences().filter((silence) => isActive(silence, now));
    return [active.length, this.saver.error, this.outbox.version].join();
  }
}

function isHeld({ heldBack }: ListedAlert): boolean {
  return heldBack?.fromAll ?? false;
}

/** A cause is listed before what is held back for it. */
function howHeld({ heldBack }: ListedAlert): number {
  return heldBack ? 1 + Number(heldBack.fromAll) : 0;
}

function countByKind(alerts: ListedAlert[]): Record<string, number> {
  const byKind = groupBy(alerts, ({ kind }) => kind);
  return Object.fromEntries(alertKinds.map((kind) => [kind, byKind.get(kind)?.length ?? 0]));
}
