import type { Slowdown } from "@/lib/kinds/run/run";
import { bracketed } from "../util/address";
import type { Plan } from "./protocol";
import { Task, type Scheduler } from "./scheduler";

/** As much of an `AbortSignal` as one probe at a time needs. */
export interface Cancellation {
  readonly aborted: boolean;
  onabort: (() => void) | null;
}

/** An `AbortController` for each of 50,000 probes would outweigh all else that they hold. */
export class Cancel implements Cancellation {
  aborted = false;
  onabort: (() => void) | null = null;

  abort(): void {
    this.aborted = true;
    this.onabort?.();
  }
}

interface Waiter {
  deadline: number;
  /** That of a `Task`. */
  weight: number;
}

/**
 * An upstream's `concurrency`. The limit gives way at a deadline: the gateway starts a new round
 * every interval even while the last still runs, so nodes that hang never hold up the others.
 */
export class ConcurrencyLimit {
  limit = 1;
  plans = 0;
  private inside = 0;
  private readonly waiting = new Set<Task>();

  constructor(private readonly scheduler: Scheduler) {}

  /** False if there is no room. Then `wait` enters. */
  enter(): boolean {
    if (this.inside >= this.limit) return false;
    this.inside += 1;
    return true;
  }

  /** Enters when there is room, at `deadline`, or on abort. */
  wait({ deadline, weight }: Waiter, cancel: Cancellation): Promise<void> {
    return new Promise((resolve) => {
      const admit = new Task(() => {
        this.scheduler.cancel(admit);
        this.waiting.delete(admit);
        cancel.onabort = null;
        this.inside += 1;
        resolve();
      });
      admit.weight = weight;
      this.waiting.add(admit);
      this.scheduler.set(admit, deadline);
      cancel.onabort = admit.run;
    });
  }

  leave(): void {
    this.inside -= 1;
    if (this.waiting.size === 0 || this.inside >= this.limit) return;
    const [next] = this.waiting;
    next?.run();
  }
}

/** The limit of each group, for as long as it has plans. */
export class ConcurrencyLimits {
  private readonly groups = new Map<number, ConcurrencyLimit>();

  constructor(private readonly scheduler: Scheduler) {}

  join({ group, concurrency }: Plan): ConcurrencyLimit {
    const found = this.groups.get(group) ?? new ConcurrencyLimit(this.scheduler);
    this.groups.set(group, found);
    found.limit = concurrency;
    found.plans += 1;
    return found;
  }

  leave({ group }: Plan): void {
    const found = this.groups.get(group);
    if (found && --found.plans === 0) this.groups.delete(group);
  }
}

/** Timers fire late, so turns that were missed this recently are made up. */
const CATCH_UP_MS = 100;
/** Allows for timers that are later still. */
const WAIT_MARGIN = 1.25;

/**
 * A cap on probes a second. Turns are given in the order asked for, and a node asks for one at a
 * time. So the shortest intervals stretch first, all to the same length, and no node is starved.
 */
export class RateLimit {
  private gapMs = 0;
  private nextAt = -Infinity;
  private readonly waiting = new Set<() => void>();
  private readonly task = new Task(() => this.admit());

  constructor(private readonly scheduler: Scheduler) {}

  get isSet(): boolean {
    return this.gapMs > 0;
  }

  /** How long a turn that is asked for now may take to come. */
  get longestWaitMs(): number {
    return (this.waiting.size + 1) * this.gapMs * WAIT_MARGIN;
  }

  setRate(perSecond = Infinity): void {
    this.gapMs = 1000 / perSecond;
    this.nextAt = this.scheduler.now();
    this.admit();
  }

  /** Resolves when a probe may start, or on abort. */
  turn(cancel: Cancellation): Promise<void> {
    if (cancel.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const leave = () => {
        cancel.onabort = null;
        this.waiting.delete(leave);
        if (this.waiting.size === 0) this.scheduler.cancel(this.task);
        resolve();
      };
      cancel.onabort = leave;
      this.waiting.add(leave);
      this.admit();
    });
  }

  private admit(): void {
    const now = this.scheduler.now();
    for (const leave of this.waiting) {
      if (this.nextAt > now) {
        this.scheduler.set(this.task, this.nextAt);
        return;
      }
      this.nextAt = Math.max(this.nextAt, now - CATCH_UP_MS) + this.gapMs;
      leave();
    }
  }
}

/** What is asked of one IP address and port. */
interface AddressLoad {
  address: string;
  plans: number;
  /** Probes a second. */
  asked: number;
}

/** One plan's part in that. */
export interface Booking {
  ip: string;
  intervalMs: number;
  load: AddressLoad;
}

/** Sums of fractions are not exact. */
const ROUNDING = 1e-6;

/** The cap on the probes of each address. Only the few addresses that could pass it get a limit. */
export class AddressCaps {
  private rate = Infinity;
  private readonly loads = new Map<string, AddressLoad>();
  private readonly limits = new Map<AddressLoad, RateLimit>();

  constructor(private readonly scheduler: Scheduler) {}

  /** Nothing may be waiting for a turn. */
  setRate(perSecond: number): void {
    this.rate = perSecond;
    this.limits.clear();
  }

  book(ip: string, port: number, intervalMs: number): Booking {
    const address = `${bracketed(ip)}:${port}`;
    const load = this.loads.get(address) ?? { address, plans: 0, asked: 0 };
    this.loads.set(address, load);
    load.plans += 1;
    load.asked += 1000 / intervalMs;
    return { ip, intervalMs, load };
  }

  release({ intervalMs, load }: Booking): void {
    load.asked -= 1000 / intervalMs;
    if (--load.plans > 0) return;
    this.loads.delete(load.address);
    this.limits.delete(load);
  }

  /** Many plans with long intervals are under the cap on average, and could still come at once. */
  limitOf({ load }: Booking): RateLimit | undefined {
    if (load.plans <= Math.max(this.rate, 1) && !this.bites(load)) return undefined;
    let limit = this.limits.get(load);
    if (!limit) {
      this.limits.set(load, (limit = new RateLimit(this.scheduler)));
      limit.setRate(this.rate);
    }
    return limit;
  }

  /** Of the address that is held back most, if any is. */
  slowdown(): Slowdown | undefined {
    const capped = [...this.limits.keys()].filter((load) => this.bites(load));
    const [worst] = capped.sort((a, b) => b.asked - a.asked);
    if (!worst) return undefined;
    const { address, asked, plans } = worst;
    const intervalMs = (plans * 1000) / this.rate;
    return { cause: "maxRatePerAddress", address, asked, made: this.rate, intervalMs };
  }

  private bites({ asked }: AddressLoad): boolean {
    return asked > this.rate + ROUNDING;
  }
}
