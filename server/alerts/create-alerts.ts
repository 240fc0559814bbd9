import { join } from "node:path";
import { silenceSchema } from "@/lib/alerts/silence";
import { isoTime } from "@/lib/model/model";
import { freshen } from "@/lib/core/reduce";
import type { Config } from "../config/config";
import { openJsonFile } from "../store/json-file";
import type { Logger } from "../util/log";
import type { Recorder } from "../recorder/recorder";
import { every } from "../util/signals";
import { alertRoutes } from "../api/routes/alert-routes";
import { Alerting } from "./alerting";
import { entrySchema } from "./ledger";
import { send } from "./send";
import { Silences } from "./silences";

const TICK_MS = 1000;
/** A delivery that is cut short is sent again after the restart, so it gets a moment to finish. */
const STOP_GRACE_MS = 2000;
const EVERY_ADDRESS = ["0.0.0.0", "::"];

interface Options {
  config: Config;
  recorder: Recorder;
  log: Logger;
  signal: AbortSignal;
}

/** Alerts and silences. Nothing is judged or sent until a config is applied. */
export async function createAlerts({ config, recorder, log, signal }: Options) {
  const { dir } = config.history;
  const now = () => recorder.clock.now();
  const silenceFile = await openJsonFile(join(dir, "silences.json"), silenceSchema, log);
  const silences = new Silences(silenceFile, now);
  const sending = new AbortController();
  const alerting = new Alerting({
    // Not `current()`, which would copy every node to say when it was last seen.
    state() {
      const state = recorder.folded();
      return freshen(state, isoTime(now()), recorder.sightings.freshness(state, []));
    },
    silences: () => silences.list(),
    file: await openJsonFile(join(dir, "alerts.json"), entrySchema, log),
    send,
    now,
    log,
    signal: sending.signal,
    onChange() {
      if (!signal.aborted) recorder.emit({ type: "alerts.changed" });
    },
  });
  every(TICK_MS, signal, () => alerting.tick());

  return {
    routes: alertRoutes(alerting, silences),
    apply({ alerts, server }: Config, url: string): void {
      if (alerts?.receivers.length && !server.publicUrl && EVERY_ADDRESS.includes(server.host)) {
        log.warn(`Alerts link to ${url}, which nobody can open: set server.publicUrl`);
      }
      alerting.configure(alerts, server.publicUrl ?? url.replace(/\/$/, ""));
    },
    stats: () => alerting.stats(),
    /** Call it after the signal has aborted. */
    async stopped(): Promise<void> {
      const timer = setTimeout(() => sending.abort(), STOP_GRACE_MS);
      await alerting.settle();
      clearTimeout(timer);
      sending.abort();
    },
  };
}
