import {
  alertKinds,
  alertStates,
  type AlertKind,
  type AlertReport,
  type AlertState,
  type ListedAlert,
} from "@/lib/alerts/alert";
import { gravestFirst } from "@/lib/alerts/read-alert";
import { isActive, silencer, type Silence } from "@/lib/alerts/silence";
import { Tracker } from "@/lib/alerts/tracker";
import { groupBy } from "@/lib/util/group-by";
import type { State } from "@/lib/core/state";
import type { AlertsConfig } from "../config/config";
import type { JsonFile } from "../store/json-file";
import type { CourierOptions } from "./courier";
import { Dispatcher } from "./dispatcher";
import { Ledger, type Entry } from "./ledger";
import { LedgerFile } from "./ledger-file";

/** Of each state, in a report. */
const MOST_LISTED = 200;

interface Options extends CourierOptions {
  state: () => State;
  silences: () => Silence[];
  file: JsonFile<Entry>;
}

/** Judges the state at each tick, and has the receivers told. It has no timer of its own. */
export class Alerting {
  private readonly dispatcher: Dispatcher;
  private readonly ledger: Ledger;
  private readonly file: LedgerFile;
  private tracker: Tracker;
  private settings: AlertsConfig | undefined;
  private base = "";
  /** What a report would show besides the alerts, when a change was last announced. */
  private shown = "";

  constructor(private readonly options: Options) {
    const { file, log } = options;
    const onChange = () => {
      this.file.saveSoon(options.now());
      this.announce();
    };
    this.dispatcher = new Dispatcher({ ...options, onChange });
    this.ledger = new Ledger(file.items, (name, count) => this.dispatcher.dropped(name, count));
    this.file = new LedgerFile(file, this.ledger, log);
    this.tracker = new Tracker(file.items.map(({ alert }) => alert).filter(({ ended }) => !ended));
  }

  /** Without settings nothing is judged, and what was firing is forgotten. */
  configure(settings: AlertsConfig | undefined, base: string): void {
    const wasOn = this.settings !== undefined;
    this.settings = settings;
    this.base = base;
    this.dispatcher.configure(settings);
    if (!settings) {
      const now = this.options.now();
      const ended = this.tracker.alerts();
      this.ledger.update({ alerts: [], ended, isSilenced: () => false, receivers: [] }, now);
      this.tracker = new Tracker();
      this.file.saveSoon(now);
    }
    if (settings ?? wasOn) this.announce();
  }

  tick(): void {
    const { settings, ledger, base, tracker, options } = this;
    if (!settings) return;
    const state = options.state();
    const now = options.now();
    const { ended, changed } = tracker.advance(state, now, settings);
    const silenceOf = silencer(options.silences(), now);
    const isSilenced = (alert: Entry["alert"]) => silenceOf(alert) !== undefined;
    const { receivers } = settings;
    ledger.update({ alerts: tracker.alerts(), ended, isSilenced, receivers }, now);
    this.dispatcher.tick({ settings, ledger, base, now });
    this.file.saveSoon(now);
    if (changed || this.shown !== this.surroundings()) this.announce();
  }

  /** Says that a report would now be different. */
  announce(): void {
    this.shown = this.surroundings();
    this.options.onChange();
  }

  report(): AlertReport {
    const byState = groupBy(this.listed(), ({ state }) => state);
    const inState = (state: AlertState) => byState.get(state) ?? [];
    return {
      enabled: this.settings !== undefined,
      counts: {
        firing: inState("firing").length,
        pending: inState("pending").length,
        silenced: inState("silenced").length,
      },
      alerts: alertStates.flatMap((state) =>
        inState(state).toSorted(gravestFirst).slice(0, MOST_LISTED),
      ),
      silences: this.options.silences(),
      receivers: this.dispatcher.statuses(this.ledger),
      unsaved: this.file.error,
    };
  }

  /** For metrics. `firing` leaves out what is silenced. */
  stats() {
    const firing = Object.fromEntries(alertKinds.map((kind) => [kind, 0]));
    for (const { kind, state } of this.listed()) {
      if (state === "firing") firing[kind] = (firing[kind] ?? 0) + 1;
    }
    return {
      enabled: this.settings !== undefined,
      firing: firing as Record<AlertKind, number>,
      receivers: this.dispatcher.statuses(this.ledger),
    };
  }

  /** Resolves once the deliveries under way have ended, and are written down. */
  async settle(): Promise<void> {
    await this.dispatcher.idle();
    await this.file.save();
  }

  private listed(): ListedAlert[] {
    const silenceOf = silencer(this.options.silences(), this.options.now());
    return this.tracker.alerts().map((alert) => {
      const silence = silenceOf(alert)?.id;
      const state = silence ? "silenced" : alert.firedAt ? "firing" : "pending";
      return { ...alert, state, silence };
    });
  }

  /** A silence runs out, a disk fills and a backlog shifts with nobody to announce it. */
  private surroundings(): string {
    const now = this.options.now();
    const active = this.options.silences().filter((silence) => isActive(silence, now));
    return [active.length, this.file.error, this.ledger.version].join();
  }
}
