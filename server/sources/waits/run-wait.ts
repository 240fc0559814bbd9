import { judgeGoal } from "@/lib/kinds/wait/judge-goal";
import type { Goal } from "@/lib/kinds/wait/parse-goals";
import type { WaitOutcome, WaitProgress } from "@/lib/kinds/wait/wait";
import { formatDuration } from "@/lib/util/format";
import type { Reporter } from "@/server/recorder/reporter";
import { messageOf } from "@/server/util/errors";
import { onAbort } from "@/server/util/signals";
import type { KubeApi } from "../kubernetes/api";
import { KubeSource, type KubeObject, type Selection } from "../kubernetes/kube-source";
import { Refused, type Consumer, type Item, type Source } from "../watch/source";
import { WatchLoop } from "../watch/watch-loop";
import { askingTwice } from "./asking-twice";

/** These go into the path and the selector of a request, so nothing else may pass for one. */
export const RESOURCE = /^[a-z\d][a-z\d.-]*$/i;
export const NAMESPACE = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/;
export const OBJECT_NAME = /^[^/%\p{Cc}]{1,253}$/u;

/** So that what happened in a gap is known within a second of its end. */
const MAX_PAUSE_MS = 500;

export interface WaitOptions {
  api: KubeApi;
  selection: Selection & { name: string };
  /** The key that the object must have, where the caller named it by one. */
  key?: string;
  goals: readonly Goal[];
  /** Zero checks once. */
  timeoutMs: number;
  /** What the goals may see of the object. All of it, unless given. */
  view?: (object: KubeObject) => object;
  /** Called each time that there is something new to say. */
  onProgress: (progress: WaitProgress) => void;
}

/** Follows one object until there is an outcome. Aborting the signal gives `cancelled`. */
export async function runWait(options: WaitOptions, signal: AbortSignal): Promise<Ending> {
  const { api, selection, timeoutMs } = options;
  const follower = new Follower(options);
  const source = new KubeSource(askingTwice(api), selection);
  const loop = new WatchLoop({
    id: "wait",
    spec: { kind: "kubernetes", target: selection.name },
    source: tellingErrors(source, (error) => follower.failed(error)),
    consumer: follower,
    reporter: follower,
    auditMs: Infinity,
    maxPauseMs: MAX_PAUSE_MS,
  });

  const unlink = onAbort(signal, () => follower.cancel());
  const timer = timeoutMs > 0 ? setTimeout(() => follower.timeOut(), timeoutMs) : undefined;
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
  private readonly tracker: GoalTracker;
  private progress: WaitProgress = {};

  constructor(private readonly options: WaitOptions) {
    const { labelSelector, fieldSelector } = options.selection;
    this.tracker = new GoalTracker(
      options.goals,
      [labelSelector, fieldSelector].filter(Boolean).join(),
    );
  }

  replace: Consumer<KubeObject>["replace"] = ([item]) => {
    this.see(item);
    if (this.options.timeoutMs === 0) this.timeOut();
  };

  update: Consumer<KubeObject>["update"] = (updates) => {
    for (const update of updates) this.see(update.kind === "put" ? update.item : undefined);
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
      this.end({ outcome: isUnknown ? "invalid" : "refused", detail });
    } else if (this.options.timeoutMs === 0) this.end({ outcome: "failed", detail });
  }

  timeOut(): void {
    const { timeoutMs } = this.options;
    const when = timeoutMs === 0 ? "when checked" : `within ${formatDuration(timeoutMs)}`;
    this.end({ outcome: "timedOut", detail: `not met ${when}; ${this.account()}` });
  }

  cancel(): void {
    this.end({ outcome: "cancelled", detail: this.account() });
  }

  private see(item: Item<KubeObject> | undefined): void {
    const { key, view = (object: KubeObject): object => object } = this.options;
    if (item && key !== undefined && item.key !== key) {
      this.end({ outcome: "invalid", detail: `the key of that object is ${item.key}, not ${key}` });
      return;
    }
    // The items of a list come without their kind.
    const ending = this.tracker.see(
      item && { uid: item.identity, object: { ...view(item.value), kind: item.summary?.kind } },
    );
    if (ending) this.end(ending);
    else this.report({ lastSeen: this.tracker.lastSeen });
  }

  private account(): string {
    const { lastSeen, error } = this.progress;
    if (lastSeen === undefined) return `nothing was seen: ${error ?? "no answer had come"}`;
    return `last seen: ${lastSeen}${error === undefined ? "" : `; since then: ${error}`}`;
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

export interface Ending {
  outcome: WaitOutcome;
  detail: string;
}

interface Version {
  uid: string;
  object: unknown;
}

/** Takes one object's versions in order, and says when they end a wait. */
class GoalTracker {
  lastSeen: string | undefined;
  private uid: string | undefined;
  private readonly left: Goal[];

  /** Through a selector, an object that stops matching looks just like one that was deleted. */
  constructor(
    goals: readonly Goal[],
    private readonly selector?: string,
  ) {
    this.left = [...goals];
  }

  /** `version` is absent when there is no such object. */
  see(version: Version | undefined): Ending | undefined {
    if (!version) return this.missing();
    this.uid ??= version.uid;
    if (version.uid !== this.uid) {
      return this.gone(
        "replaced",
        `it was replaced: its UID was ${this.uid}, and is ${version.uid}`,
      );
    }

    for (const goal of [...this.left]) {
      const { state, seen } = judgeGoal(goal, version.object);
      this.lastSeen = seen;
      if (state === "pending") return undefined;
      if (state === "failed") return { outcome: "failed", detail: seen };
      this.left.shift();
    }
    return { outcome: "met", detail: this.lastSeen ?? "" };
  }

  private missing(): Ending | undefined {
    const or = (words: string) => (this.selector ? `, or ${words} ${this.selector}` : "");
    if (this.uid !== undefined)
      return this.gone("deleted", `it was deleted${or("no longer matches")}`);
    const absence = `it does not exist${or("does not match")}`;
    if (this.left[0]?.kind !== "create") return this.gone("absent", absence);
    this.lastSeen = absence;
    return undefined;
  }

  private gone(outcome: WaitOutcome, detail: string): Ending {
    return { outcome: this.left[0]?.kind === "delete" ? "met" : outcome, detail };
  }
}
