import type { Clocks } from "../util/clock";

/** Timers stand still while the machine sleeps, so the clock is read at least this often. */
const MAX_WAIT_MS = 1000;
/** A smaller difference between the two clocks is drift, not sleep. */
const SLEEP_MS = 1000;
/**
 * After tasks of this much weight the event loop gets a turn, so that answers are read and requests
 * are served during a backlog. The rest wait in their order, and that is how intervals stretch.
 */
const BATCH = 100;

/** Something to run at a time. It can be set again and again, and allocates nothing when it is. */
export class Task {
  at = 0;
  /** Its place in the scheduler's heap, or -1. */
  index = -1;
  /** The work that it starts, where a plain probe is 1. */
  weight = 1;

  constructor(readonly run: () => void) {}
}

/** Any number of tasks on one timer: a binary heap, earliest first. */
export class Scheduler {
  private readonly heap: Task[] = [];
  private timer: NodeJS.Timeout | undefined;
  private wakesAt = Infinity;
  private skew: number;
  private slept = 0;

  constructor(private readonly clocks: Clocks) {
    this.skew = clocks.wall() - clocks.monotonic();
  }

  /** Milliseconds that never go back and that include sleep, so that a night's sleep is noticed. */
  now(): number {
    const monotonic = this.clocks.monotonic();
    const skew = this.clocks.wall() - monotonic;
    if (skew - this.skew >= SLEEP_MS) this.slept += skew - this.skew;
    this.skew = skew;
    return monotonic + this.slept;
  }

  set(task: Task, at: number): void {
    task.at = at;
    if (task.index < 0) this.place(task, this.heap.length);
    this.settle(task);
    if (at < this.wakesAt) this.arm();
  }

  cancel(task: Task): void {
    if (task.index < 0) return;
    const last = this.heap.pop();
    if (last && last !== task) {
      this.place(last, task.index);
      this.settle(last);
    }
    task.index = -1;
    if (this.heap.length === 0) this.arm();
  }

  private arm(): void {
    clearTimeout(this.timer);
    this.wakesAt = Infinity;
    const first = this.heap[0];
    if (!first) return;
    const now = this.now();
    this.wakesAt = Math.min(first.at, now + MAX_WAIT_MS);
    this.timer = setTimeout(() => this.runDue(), Math.max(Math.ceil(this.wakesAt - now), 1));
  }

  private runDue(): void {
    const now = this.now();
    for (let weight = 0; weight < BATCH;) {
      const task = this.heap[0];
      if (!task || task.at > now) break;
      this.cancel(task);
      weight += task.weight;
      task.run();
    }
    this.arm();
  }

  /** Moves a task up or down until the heap is in order. */
  private settle(task: Task): void {
    for (let other = this.misplacedWith(task); other; other = this.misplacedWith(task)) {
      const { index } = other;
      this.place(other, task.index);
      this.place(task, index);
    }
  }

  private misplacedWith({ at, index }: Task): Task | undefined {
    const parent = index > 0 ? this.heap[(index - 1) >> 1] : undefined;
    if (parent && parent.at > at) return parent;
    const left = this.heap[2 * index + 1];
    const right = this.heap[2 * index + 2];
    const child = left && right && right.at < left.at ? right : left;
    return child && child.at < at ? child : undefined;
  }

  private place(task: Task, index: number): void {
    this.heap[index] = task;
    task.index = index;
  }
}
