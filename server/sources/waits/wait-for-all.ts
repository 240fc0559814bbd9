import { setMaxListeners } from "node:events";
import type { Goal } from "@/lib/kinds/wait/parse-goals";
import type { WaitOutcome, WaitProgress } from "@/lib/kinds/wait/wait";
import { onAbort, pause } from "@/server/util/signals";
import type { KubeApi } from "../kubernetes/api";
import type { KubeObject, Selection } from "../kubernetes/kube-source";
import type { Item } from "../watch/source";
import { GoalTracker, type Ending, type Tracker } from "./goal-tracker";
import { runWait, timedOut } from "./run-wait";

/** Each is a connection. The rest take their turn as these are met. */
const MAX_FOLLOWED = 100;
/** Objects that are made together do not appear together. kubectl looks this often. */
const SETTLE_MS = 500;

export interface WaitForAllOptions {
  api: KubeApi;
  /** One without a name stands for the objects that it matches at the start. */
  selections: readonly Selection[];
  goals: readonly Goal[];
  ignoreGeneration?: boolean;
  /** For all of them together. Zero checks once. */
  timeoutMs: number;
  onProgress: (subject: Selection, progress: WaitProgress) => void;
  onEnding: (subject: Selection, ending: Ending) => void;
}

interface Target {
  selection: Selection;
  tracker: Tracker;
}

/**
 * Waits for every object, and gives `met` or the first other outcome. As in kubectl, a selector only
 * picks the objects: each is then followed by name, whether or not it goes on matching.
 */
export function waitForAll(options: WaitForAllOptions, signal: AbortSignal): Promise<WaitOutcome> {
  return new JointWait(options, signal).run();
}

class JointWait {
  private readonly startedAt = performance.now();
  private readonly stop = new AbortController();
  private outcome: WaitOutcome = "met";

  constructor(
    private readonly options: WaitForAllOptions,
    private readonly signal: AbortSignal,
  ) {
    setMaxListeners(0, this.stop.signal);
  }

  async run(): Promise<WaitOutcome> {
    const unlink = onAbort(this.signal, () => this.stop.abort());
    const { selections } = this.options;
    const named = selections.filter(({ name }) => name !== undefined);
    const targets = named.map((selection) => this.target(selection));
    const queue = targets.concat(await this.match(selections.filter(({ name }) => !name))).values();

    const work = async () => {
      for (const target of queue) this.end(target.selection, await this.follow(target));
    };
    await Promise.all(Array.from({ length: MAX_FOLLOWED }, work));
    unlink();
    return this.outcome;
  }

  /** The objects that match, and that the list itself does not settle. */
  private async match(selections: readonly Selection[]): Promise<Target[]> {
    const [first] = selections;
    if (!first) return [];
    const goal = this.options.goals[0]?.kind;
    if (goal === "create" && this.options.timeoutMs > 0) await this.untilAny(selections);

    const lists = await Promise.all(selections.map((selection) => this.list(selection)));
    if (this.outcome !== "met") return [];
    if (lists.every(({ items }) => items.length === 0)) {
      const resource = selections.map((each) => each.resource).join();
      const outcome = goal === "delete" ? "met" : "absent";
      this.end({ ...first, resource }, { outcome, detail: "no matching resources found" });
    }
    return lists.flatMap(({ resource, items }) =>
      items.flatMap((item) => {
        const { name, namespace } = item.value.metadata;
        const target = this.target({ resource, name, namespace });
        const ending = target.tracker.see([item]) ?? this.unlessWaiting(target);
        if (ending) this.end(target.selection, ending);
        return ending ? [] : [target];
      }),
    );
  }

  private async list(selection: Selection) {
    let items: readonly Item<KubeObject>[] = [];
    const see = (listed: typeof items): Ending => {
      items = listed;
      return { outcome: "met", detail: "" };
    };
    if (this.outcome === "met") {
      const ending = await this.follow({ selection, tracker: { lastSeen: undefined, see } });
      if (ending.outcome !== "met") this.end(selection, ending);
    }
    return { resource: selection.resource, items };
  }

  private async untilAny(selections: readonly Selection[]): Promise<void> {
    const found = new AbortController();
    const unlink = onAbort(this.stop.signal, () => found.abort());
    const watch = async (selection: Selection) => {
      const tracker = {
        lastSeen: undefined as string | undefined,
        see(items: readonly unknown[]): Ending | undefined {
          if (items.length > 0) return { outcome: "met", detail: "" };
          tracker.lastSeen = "nothing matches yet";
          return undefined;
        },
      };
      const ending = await this.follow({ selection, tracker }, found.signal);
      return { selection, ending, hasWaited: tracker.lastSeen !== undefined };
    };
    const { selection, ending, hasWaited } = await Promise.race(selections.map(watch));
    found.abort();
    unlink();
    if (ending.outcome !== "met") this.end(selection, ending);
    else if (hasWaited) await pause(SETTLE_MS, this.stop.signal);
  }

  private target(selection: Selection): Target {
    const { goals, ignoreGeneration } = this.options;
    return { selection, tracker: new GoalTracker({ goals, ignoreGeneration }) };
  }

  /** A single check needs no second look at what a list has shown. */
  private unlessWaiting({ tracker }: Target): Ending | undefined {
    return this.options.timeoutMs === 0 ? timedOut(0, tracker, tracker) : undefined;
  }

  private async follow({ selection, tracker }: Target, signal = this.stop.signal): Promise<Ending> {
    const { api, goals, timeoutMs, onProgress } = this.options;
    // One whose turn comes after the end is not asked about.
    if (signal.aborted) return { outcome: "cancelled", detail: "it was not looked at" };
    if (timeoutMs > 0 && this.outcome === "timedOut") return timedOut(timeoutMs, tracker, tracker);
    const { startedAt } = this;
    return runWait(
      {
        api,
        selection: { ...selection, withSecretData: goals.some(({ kind }) => kind === "jsonpath") },
        tracker,
        timeoutMs,
        startedAt,
        onProgress: (progress) => onProgress(selection, progress),
      },
      signal,
    );
  }

  private end(subject: Selection, ending: Ending): void {
    // The others are given up once one has failed, which is no news of theirs.
    if (ending.outcome === "cancelled" && !this.signal.aborted) return;
    this.options.onEnding(subject, ending);
    if (ending.outcome === "met") return;
    if (this.outcome === "met") this.outcome = ending.outcome;
    // At the deadline, each says what it last saw.
    if (ending.outcome !== "timedOut") this.stop.abort();
  }
}
