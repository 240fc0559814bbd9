import { judgeGoal } from "@/lib/kinds/wait/judge-goal";
import type { Goal } from "@/lib/kinds/wait/parse-goals";
import type { WaitOutcome, WaitProgress } from "@/lib/kinds/wait/wait";
import type { KubeObject } from "../kubernetes/kube-source";
import type { Item } from "../watch/source";

export interface Ending {
  outcome: WaitOutcome;
  detail: string;
}

/** Decides when a wait is over, from what its watch delivers. */
export interface Tracker {
  readonly lastSeen: string | undefined;
  /** What a timeout should add. */
  readonly advice?: string;
  /** The objects of a list, the one that has changed, or none after a deletion. */
  see(items: readonly Item<KubeObject>[]): Ending | undefined;
}

export interface GoalOptions {
  goals: readonly Goal[];
  ignoreGeneration?: boolean;
  /** The key that the object must have, where the caller named it by one. */
  key?: string;
  /** Through a selector, an object that stops matching looks just like one that was deleted. */
  selector?: string;
  /** What the goals may see of the object. All of it, unless given. */
  view?: (object: KubeObject) => object;
  /** How far an earlier leader had come. */
  from?: WaitProgress;
}

const GENERATION_ADVICE =
  "only its generation held it up: if its controller never updates observedGeneration, " +
  "use watchglass wait --ignore-generation";

/** Takes one object's versions in order, and says when they end a wait. */
export class GoalTracker implements Tracker {
  lastSeen: string | undefined;
  advice: string | undefined;
  private uid: string | undefined;
  private readonly left: Goal[];

  constructor(private readonly options: GoalOptions) {
    const { lastSeen, reached } = options.from ?? {};
    this.left = options.goals.slice(reached?.goals);
    this.uid = reached?.uid;
    this.lastSeen = lastSeen;
  }

  get reached(): WaitProgress["reached"] {
    return { uid: this.uid, goals: this.options.goals.length - this.left.length };
  }

  see([item]: readonly Item<KubeObject>[]): Ending | undefined {
    if (!item) return this.missing();
    const { key = item.key, view = (object: object) => object, ignoreGeneration } = this.options;
    if (item.key !== key) {
      return { outcome: "invalid", detail: `the key of that object is ${item.key}, not ${key}` };
    }
    this.uid ??= item.identity;
    if (item.identity !== this.uid) {
      const detail = `it was replaced: its UID was ${this.uid}, and is ${item.identity}`;
      return this.gone("replaced", detail);
    }

    // The items of a list come without their kind.
    const { kind, group } = (item.summary ?? {}) as { kind?: string; group?: string };
    const object = { ...view(item.value), kind };
    for (const goal of [...this.left]) {
      const { state, seen, isHeldUp } = judgeGoal(goal, object, { group, ignoreGeneration });
      this.lastSeen = seen;
      this.advice = isHeldUp ? GENERATION_ADVICE : undefined;
      if (state === "pending") return undefined;
      if (state === "failed") return { outcome: "failed", detail: seen };
      this.left.shift();
    }
    return { outcome: "met", detail: this.lastSeen ?? "" };
  }

  private missing(): Ending | undefined {
    const { selector } = this.options;
    const or = (words: string) => (selector ? `, or ${words} ${selector}` : "");
    if (this.uid !== undefined) {
      return this.gone("deleted", `it was deleted${or("no longer matches")}`);
    }
    const absence = `it does not exist${or("does not match")}`;
    if (this.left[0]?.kind !== "create") return this.gone("absent", absence);
    this.lastSeen = absence;
    return undefined;
  }

  private gone(outcome: WaitOutcome, detail: string): Ending {
    return { outcome: this.left[0]?.kind === "delete" ? "met" : outcome, detail };
  }
}
