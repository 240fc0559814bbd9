import { setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { Config } from "../config/config";
import { onAbort } from "../util/signals";
import { takingTurns } from "../util/steps";
import { sourceKinds } from ".";
import type { SourceContext, WantedSource } from "./context";

interface Running {
  config: object;
  isImplied?: boolean;
  stop: () => void;
  stopped: Promise<void>;
}

/** Keeps the running sources equal to the config. One that has not changed is never touched. */
export class Supervisor {
  private readonly running = new Map<string, Running>();
  private readonly inTurn = takingTurns();

  constructor(
    private readonly context: SourceContext,
    private readonly onCrash: (source: string, error: unknown) => void,
  ) {}

  /** Resolves with the names of the sources that it added, changed and removed. */
  apply(config: Config) {
    return this.inTurn(() => this.reconcile(config));
  }

  /** Call it after the context's signal has aborted. */
  async stopped(): Promise<void> {
    await this.inTurn(() => Promise.all([...this.running.values()].map(({ stopped }) => stopped)));
  }

  private async reconcile(config: Config) {
    const wanted = new Map(
      sourceKinds.flatMap((kind) => kind.wanted(config)).map((source) => [source.name, source]),
    );
    const added = namesOf([...wanted].filter(([name]) => !this.running.has(name)));
    const outdated = [...this.running].filter(
      ([name, source]) => !isDeepStrictEqual(source.config, wanted.get(name)?.config),
    );
    for (const [, source] of outdated) source.stop();
    await Promise.all(outdated.map(([, source]) => source.stopped));
    for (const [name] of outdated) this.running.delete(name);

    if (!this.context.signal.aborted) {
      const isRunning = (name: string) => this.running.has(name);
      for (const kind of sourceKinds) kind.sweep(config, this.context, isRunning);
      for (const [name, source] of wanted) if (!this.running.has(name)) this.start(name, source);
      this.dropRemovedWatches();
    }
    const names = namesOf(outdated);
    const changed = names.filter((name) => wanted.has(name));
    return { added, changed, removed: names.filter((name) => !wanted.has(name)) };
  }

  private start(name: string, { config, isImplied, run }: WantedSource): void {
    const stopper = new AbortController();
    const { signal } = stopper;
    setMaxListeners(0, signal);
    const unlink = onAbort(this.context.signal, () => stopper.abort());
    const stopped = run({ ...this.context, signal })
      .catch((error: unknown) => this.onCrash(name, error))
      .finally(unlink);
    this.running.set(name, { config, isImplied, stop: () => stopper.abort(), stopped });
  }

  /** A watch enters the running ones as its source starts, so only then is it known which are gone. */
  private dropRemovedWatches(): void {
    const { reporter, watches, state } = this.context;
    for (const watch of state().watches.keys()) {
      if (!watches.cacheOf(watch)) reporter.emit({ type: "watch.removed", watch });
    }
  }
}

function namesOf(sources: [name: string, { isImplied?: boolean }][]): string[] {
  return sources.filter(([, { isImplied }]) => !isImplied).map(([name]) => name);
}
