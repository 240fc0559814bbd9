import { isoTime } from "@/lib/model/fields";
import type { Reporter } from "../recorder/reporter";
import type { Logger } from "../util/log";
import { onAbort } from "../util/signals";
import { startThread } from "../util/thread";
import type { Observer } from "./observer";
import type { Link, Pool } from "./pool";
import type { FromThread } from "./probing-thread";
import type { Orders } from "./protocol";

interface Options {
  reporter: Reporter;
  observer: Observer;
  log: Logger;
  signal: AbortSignal;
}

/** Gives a pool the probing thread for its runner. The time in which that is dead is a gap. */
export function runInThread(pool: Pool, { reporter, observer, log, signal }: Options): void {
  let link: Link | undefined;
  let heardAt = Date.now();
  let death: string | undefined;

  /** Each record of one outage has the same `from`, and takes the place of the one before. */
  function recordOutage(): void {
    if (death === undefined) return;
    const [from, to] = [isoTime(heardAt), isoTime(Math.max(heardAt, Date.now()))];
    const detail = `its probing thread died: ${death}`;
    reporter.emit({ type: "observation.gap", cause: "crash", from, to, detail });
  }

  onAbort(signal, recordOutage);
  startThread<Orders, FromThread>("probing", {
    signal,
    onStart: (send) => (link = pool.join({ name: "thread", send })),
    onMessage(message) {
      recordOutage();
      death = undefined;
      heardAt = Date.now();
      if ("gap" in message) observer.adopt(message.gap);
      else link?.hear(message);
    },
    onDeath(reason) {
      log.error({ reason }, "the probing thread died, and is started again");
      link?.leave();
      death = reason;
      recordOutage();
    },
  });
}
