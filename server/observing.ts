import { Paging, type openAlertRecords } from "./alerts/paging";
import type { Config } from "./config/config";
import { ownersOf } from "./config/owner-schema";
import type { Recorder } from "./recorder/recorder";
import type { Term } from "./replicas/membership";
import { createSources } from "./sources/create-sources";
import type { WaitRequest } from "./sources/waits/server-waits";
import type { Watches } from "./sources/watches";
import { Refusal } from "./util/errors";
import type { Logger } from "./util/log";
import { onAbort } from "./util/signals";

export interface ObservingParts {
  recorder: Recorder;
  watches: Watches;
  alertRecords: Awaited<ReturnType<typeof openAlertRecords>>;
  /** The server's own address, for the links in alerts. */
  url: string;
  log: Logger;
}

/** All that only one process does at a time: the sources, the waits and the alerts. */
export class Observing {
  readonly paging: Paging;
  /** Resolves once its first config is running. */
  readonly started: Promise<void>;
  readonly sources: ReturnType<typeof createSources>;

  constructor(
    config: Config,
    private readonly parts: ObservingParts,
    private readonly term: Term,
  ) {
    const { recorder, watches, alertRecords: records, log } = parts;
    const { signal, isShared } = term;
    this.sources = createSources({ recorder, watches, log, signal, isShared });
    term.onAgentsMove?.((areElsewhere) => this.sources.sites.noteAgents({ areElsewhere }));
    this.paging = new Paging({ records, recorder, log, term });
    this.started = this.apply(config).then(() => {
      if (!signal.aborted) this.sources.waits.resume(recorder.clock.now());
    });
  }

  async reload(config: Config): Promise<void> {
    const changes = await this.apply(config);
    if (this.term.signal.aborted) return;
    this.parts.recorder.emit({ type: "config.reloaded", ...changes });
  }

  async startWait(request: WaitRequest) {
    await this.started;
    this.refuseAlone();
    return this.onceCommitted(this.sources.waits.start(request));
  }

  async cancelWait(id: string) {
    await this.started;
    this.refuseAlone();
    return this.onceCommitted(this.sources.waits.cancel(id));
  }

  /** Resolves after its term has ended, once everything has stopped. */
  async stopped(): Promise<void> {
    await new Promise<void>((resolve) => onAbort(this.term.signal, resolve));
    await Promise.all([this.sources.stopped(), this.paging.stopped()]);
  }

  private apply(config: Config) {
    const { recorder, url } = this.parts;
    const owners = ownersOf(config);
    const { owners: told = { sources: {}, clusters: {} } } = recorder.withPending().run;
    if (JSON.stringify(owners) !== JSON.stringify(told)) {
      recorder.emit({ type: "config.owners", ...owners });
    }
    this.paging.apply(config, url);
    return this.sources.apply(config);
  }

  private async onceCommitted<Answer>(answer: Answer): Promise<Answer> {
    await this.parts.recorder.whenCommitted();
    this.refuseAlone();
    if (!(this.term.isShared && this.term.signal.aborted)) return answer;
    throw new Refusal("unavailable", "the leader changed meanwhile: look at the list of waits");
  }

  /** What a replica does alone is dropped when it is back. */
  private refuseAlone(): void {
    if (!this.term.isAlone()) return;
    throw new Refusal("unavailable", "waits cannot change while PostgreSQL is out of reach");
  }
}
