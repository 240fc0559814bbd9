import type { Report } from "./gateways/read-report";

/** A checker that is swapped for one with other nodes has none for a moment. */
const POLLS = 3;

/**
 * Finds the checkers that one gateway has run, and that have lost all their nodes. That is the only
 * sign of discovery that yields nothing: an entry that was always empty has just had no request yet.
 */
export class EmptiedCheckers {
  private running: ReadonlySet<string> = new Set();
  /** By path, for how many polls it has had no nodes. */
  private polls = new Map<string, number>();

  /** Takes each poll's report, or nothing if there was none. */
  hear(report: Report | undefined): void {
    const running = new Set(report?.targets.keys());
    // A restart between two polls empties every checker at once.
    const hasRestarted = this.running.size > 1 && running.size === 0;
    const followed = hasRestarted ? [] : [...this.running, ...this.polls.keys()];
    this.polls = new Map(
      followed
        .filter((path) => report?.bare?.has(path))
        .map((path) => [path, (this.polls.get(path) ?? 0) + 1]),
    );
    this.running = running;
  }

  has(path: string): boolean {
    return (this.polls.get(path) ?? 0) >= POLLS;
  }
}
