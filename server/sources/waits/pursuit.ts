import { judgeGoal } from "@/lib/kinds/wait/judge-goal";
import type { Goal } from "@/lib/kinds/wait/parse-goals";
import type { WaitOutcome } from "@/lib/kinds/wait/wait";

export interface Ending {
  outcome: WaitOutcome;
  detail: string;
}

export interface Version {
  uid: string;
  object: unknown;
}

/** Takes one object's versions in order, and says when they end a wait. */
export class Pursuit {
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
