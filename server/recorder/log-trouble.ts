import type { RecordedEvent } from "@/lib/core/events";
import type { Logger } from "../util/log";

/** Logs what is wrong with Watchglass's own sight. What it sees goes to the journal instead. */
export function logTrouble(log: Logger, event: RecordedEvent): void {
  switch (event.type) {
    case "watch.status": {
      const { watch, to, error } = event;
      if (error === undefined) log.info({ watch }, `watch is ${to}`);
      else log.warn({ watch, error }, `watch is ${to}`);
      break;
    }
    case "watch.resynced": {
      const { watch, cause, from, to } = event;
      log.info({ watch, cause, from, to }, "watch resynced");
      break;
    }
    case "watch.audited":
      if (event.error) log.warn({ watch: event.watch, error: event.error }, "audit failed");
      break;
    case "observation.gap": {
      const { cause, from, to } = event;
      log[cause === "restart" ? "info" : "warn"]({ cause, from, to }, "gap in observation");
      break;
    }
    case "recording.stopped":
      log.error({ error: event.error }, "recording has stopped");
      break;
    case "recording.resumed":
      log.info("recording has resumed");
      break;
    case "clock.lead":
      if (event.leadMs)
        log.warn({ leadMs: event.leadMs }, "the clock is behind the history's time");
      break;
    case "probes.stretched":
      if (!event.stretch) log.info("probes are on time again");
      else if (!event.again) log.warn(event.stretch, "fewer probes are made than are asked for");
      break;
    case "history.setAside":
      log.error({ file: event.file }, "the history database was corrupt, and has been set aside");
      break;
    case "config.reloaded": {
      const { added, changed, removed } = event;
      log.info({ added, changed, removed }, "config reloaded");
      break;
    }
    case "config.rejected":
      log.error(
        { problems: event.problems },
        "config rejected; the one before it is still running",
      );
      break;
    default:
  }
}
