import type { News, Plan, ProbeTarget, Reply, ShownCertificate } from "./protocol";

/** When a result came, by the server's own clocks. */
export interface Timing {
  /** Epoch ms, and by the monotonic clock. */
  at: number;
  tick: number;
  ageMs: number;
  elapsedMs: number;
  /** Whether `elapsedMs` is the node's response time. */
  isLatency: boolean;
}

/** One node of one upstream. */
export interface Subscriber {
  readonly intervalMs: number;
  readonly group: Pick<Plan, "group" | "concurrency">;
  /** Whether it has waited its own interval for a result, give or take `slackMs`. */
  isDue(tick: number, slackMs: number): boolean;
  record(reply: Reply, timing: Timing): void;
  deny(reason: string): void;
  goStale(): void;
  expireIfOld(): void;
  sawCertificate(certificate: ShownCertificate): void;
}

/** One probe, and the nodes that each count its results for themselves. */
export class SharedProbe {
  readonly nodes = new Set<Subscriber>();
  /** The shortest of its nodes', as the runner was last told. */
  intervalMs = Infinity;
  isWantedSoon = false;
  private isOverdue = false;

  constructor(
    readonly id: number,
    readonly target: ProbeTarget,
  ) {}

  add(node: Subscriber): void {
    this.nodes.add(node);
    this.intervalMs = Math.min(this.intervalMs, node.intervalMs);
    if (this.isOverdue) node.goStale();
  }

  /** Gives whether any are left. */
  remove(node: Subscriber): boolean {
    this.nodes.delete(node);
    return this.nodes.size > 0;
  }

  /** It keeps to the concurrency of the upstream that asked for it first. */
  takePlan(): Plan {
    const { id, target, isWantedSoon: soon } = this;
    const [first] = this.nodes;
    const { group = 0, concurrency = 1 } = first?.group ?? {};
    this.isWantedSoon = false;
    this.intervalMs = Infinity;
    for (const node of this.nodes) this.intervalMs = Math.min(this.intervalMs, node.intervalMs);
    return { id, target, intervalMs: this.intervalMs, group, concurrency, soon };
  }

  /** Gives whether its interval should change. */
  deliver(news: News, timing: Timing): boolean {
    if (news.kind === "overdue") {
      this.expire();
      return false;
    }
    this.isOverdue = false;
    const isShared = this.nodes.size > 1;
    let shortest = Infinity;
    for (const node of this.nodes) {
      if (news.kind === "denied") node.deny(news.reason);
      // One with a longer interval passes results over, so that its thresholds take their time.
      else if (!isShared || node.isDue(timing.tick, this.intervalMs / 2)) node.record(news, timing);
      shortest = Math.min(shortest, node.intervalMs);
    }
    return shortest !== this.intervalMs;
  }

  expire(): void {
    if (this.isOverdue) return;
    this.isOverdue = true;
    for (const node of this.nodes) node.goStale();
  }
}
