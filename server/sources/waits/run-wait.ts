import type { WaitProgress } from "@/lib/kinds/wait/wait";
import { formatDuration } from "@/lib/util/format";
import type { Reporter } from "@/server/recorder/reporter";
import { messageOf } from "@/server/util/errors";
import { onAbort } from "@/server/util/signals";
import type { KubeApi } from "../kubernetes/api";
import { KubeSource, type KubeObject, type Selection } from "../kubernetes/kube-source";
import { Refused, type Consumer, type Item, type Source } from "../watch/source";
import { WatchLoop } from "../watch/watch-loop";
import { askingTwice } from "./asking-twice";
import type { Ending, Tracker } from "./goal-tracker";

/** These go into the path and the selector of a request, so nothing else may pass for one. */
export const RESOURCE = /^[a-z\d][a-z\d.-]*$/i;
export const NAMESPACE = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/;
export const OBJECT_NAME = /^[^/%\p{Cc}]{1,253}$/u;

/** So that what happened in a gap is known within a second of its end. */
const MAX_PAUSE_MS = 500;

export interface WaitOptions {
  api: KubeApi;
  selection: Selection;
  tracker: Tracker;
  /** Zero checks once. */
  timeoutMs: number;
  /** When the timeout began to count, by `performance.now()`. The default is now. */
  startedAt?: number;
  /** Called each time that there is something new to say. */
  onProgress: (progress: WaitProgress) => void;
}

/** Follows a selection until there is an outcome. Aborting the signal gives `cancelled`. */
export async function runWait(options: WaitOptions, signal: AbortSignal): Promise<Ending> {
  const { api, selection, timeoutMs, startedAt = performance.now() } = options;
  const source = new KubeSource(askingTwice(api), selection);
  const follower = new Follower(options, source);
  const loop = new WatchLoop({
    id: "wait",
    spec: { kind: "kubernetes", target: selection.resource },
    source: tellingErrors(source, (error) => follower.failed(error)),
    consumer: follower,
    reporter: follower,
    auditMs: Infinity,
    maxPauseMs: MAX_PAUSE_MS,
  });

  const unlink = onAbort(signal, () => follower.cancel());
  const leftMs = Math.max(0, startedAt + timeoutMs - performance.now());
  const timer = timeoutMs > 0 ? setTimeout(() => follower.timeOut(), leftMs) : undefined;
  await loop.run(follower.ended);
  clearTimeout(timer);
  unlink();
  return follower.ended.reason as Ending;
}

/** The loop retries every error for ever, and reports only its words. */
function tellingErrors<Value>(
  source: Source<Value>,
  tell: (error: unknown) => void,
): Source<Value> {
  const { silenceLimitMs, auditAfterOutageMs, identitySurvivesRewind } = source;
  const rethrow = (error: unknown) => {
    tell(error);
    throw error;
  };
  return {
    silenceLimitMs,
    auditAfterOutageMs,
    identitySurvivesRewind,
    list: (...args) => source.list(...args).catch(rethrow),
    watch: (...args) => source.watch(...args).catch(rethrow),
  };
}

/** Turns what the loop delivers and reports into a wait's progress and its ending. */
class Follower implements Consumer<KubeObject>, Reporter {
  private readonly stop = new AbortController();
  /** Aborts with the first ending as its reason. */
  readonly ended = this.stop.signal;
  private progress: WaitProgress;

  constructor(
    private readonly options: WaitOptions,
    private readonly source: Pick<KubeSource, "apiVersion">,
  ) {
    this.progress = { lastSeen: options.tracker.lastSeen };
    if (this.progress.lastSeen !== undefined) options.onProgress(this.progress);
  }

  replace: Consumer<KubeObject>["replace"] = (items) => {
    this.see(items);
    if (this.options.timeoutMs === 0) this.timeOut();
  };

  update: Consumer<KubeObject>["update"] = (updates) => {
    for (const update of updates) this.see(update.kind === "put" ? [update.item] : []);
  };

  emit: Reporter["emit"] = (event) => {
    if (event.type === "watch.status") this.report({ ...this.progress, error: event.error });
  };

  sighted(): void {
    // The loop itself reports a stream that has gone silent.
  }

  failed(error: unknown): void {
    const detail = messageOf(error);
    if (error instanceof Refused) {
      const isUnknown = error.reason === "not-found" && this.progress.lastSeen === undefined;
      const isBadSelector = error.reason === "invalid" && this.options.selection.name === undefined;
      this.end({ outcome: isUnknown || isBadSelector ? "invalid" : "refused", detail });
    } else if (this.options.timeoutMs === 0) this.end({ outcome: "failed", detail });
  }

  timeOut(): void {
    this.end(timedOut(this.options.timeoutMs, this.progress, this.options.tracker));
  }

  cancel(): void {
    this.end({ outcome: "cancelled", detail: account(this.progress) });
  }

  private see(items: readonly Item<KubeObject>[]): void {
    const { tracker } = this.options;
    const { apiVersion } = this.source;
    const ending = tracker.see(
      items.map((item) => ({ ...item, value: { apiVersion, ...item.value } })),
    );
    if (ending) this.end(ending);
    else this.report({ lastSeen: tracker.lastSeen });
  }

  private report(progress: WaitProgress): void {
    const { lastSeen, error } = this.progress;
    if (this.ended.aborted || (progress.lastSeen === lastSeen && progress.error === error)) return;
    this.progress = progress;
    this.options.onProgress(progress);
  }

  private end(ending: Ending): void {
    this.stop.abort(ending);
  }
}

export function timedOut(timeoutMs: number, progress: WaitProgress, { advice }: Tracker): Ending {
  const when = timeoutMs === 0 ? "when checked" : `within ${formatDuration(timeoutMs)}`;
  const detail = [`not met ${when}`, account(progress), advice].filter(Boolean).join("; ");
  return { outcome: "timedOut", detail };
}

function account({ lastSeen, error }: WaitProgress): string {
  if (lastSeen === undefined) return `nothing was seen: ${error ?? "no answer had come"}`;
  return `last seen: ${lastSeen}${error === undefined ? "" : `; since then: ${error}`}`;
}
