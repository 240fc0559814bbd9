import { isDeepStrictEqual } from "node:util";
import { systemClocks, type Clocks } from "../util/clock";
import { every, onAbort } from "../util/signals";
import { BatchWriter, type Gather } from "./batch-writer";
import { denyList } from "./deny-list";
import { Dialer, type Probe } from "./dialer";
import { AddressCaps, ConcurrencyLimits, RateLimit } from "./limits";
import { LoadMeter, REVIEW_MS, type Demand } from "./load-meter";
import type { Observer } from "./observer";
import { ProbeLoop, type Services } from "./probe-loop";
import type { Batch, Limits, Orders } from "./protocol";
import { Resolver, systemLookup, type Lookup } from "./resolver";
import { Scheduler } from "./scheduler";

/** The gap between first probes: a few nodes start at once, and 10,000 over five seconds. */
const SPACING_MS = 0.5;
/** Waking the process costs more than a probe does, so those this close together start as one. */
const GROUP_MS = 10;
/** Steps of this share of a circle cover it evenly, however many are taken. */
const GOLDEN = (Math.sqrt(5) - 1) / 2;

export interface RunnerOptions {
  send: (batch: Batch) => void;
  observer: Observer;
  signal: AbortSignal;
  /** An agent's own ranges, which no order lifts. */
  deny?: readonly string[];
  gather?: Gather;
  probe?: Probe;
  lookup?: Lookup;
  clocks?: Clocks;
}

/** Makes the probes that it is told to, on one schedule: in the probing thread, or in an agent. */
export class Runner {
  private readonly loops = new Map<number, ProbeLoop>();
  private readonly dialer: Dialer;
  private readonly services: Services;
  private readonly signal: AbortSignal;
  private limits: Limits | undefined;
  private isDenied = denyList([]);
  private lastFirstProbeAt = -Infinity;

  constructor(options: RunnerOptions) {
    const { observer, signal, deny, clocks = systemClocks } = options;
    const scheduler = new Scheduler(clocks);
    const out = new BatchWriter(options.send, clocks, signal, options.gather);
    const meter = new LoadMeter(
      (load) => out.load(load),
      () => scheduler.now(),
    );
    const addressCaps = new AddressCaps(scheduler);
    const isDeniedHere = deny && denyList(deny);
    this.signal = signal;
    this.dialer = new Dialer(undefined, () => observer.lostMs());
    this.services = {
      ...{ out, observer, clocks, scheduler, meter, addressCaps },
      resolver: new Resolver(() => scheduler.now(), options.lookup ?? systemLookup(observer)),
      rateLimit: new RateLimit(scheduler),
      concurrency: new ConcurrencyLimits(scheduler),
      probe: options.probe ?? this.dialer.probe,
      denialOf: (ip) => {
        if (this.isDenied(ip)) return `${ip} is in probes.deny`;
        return isDeniedHere?.(ip) ? `${ip} is in its agent's deny list` : undefined;
      },
      firstProbeAt: (intervalMs) => this.firstProbeAt(intervalMs),
    };
    every(REVIEW_MS, signal, () => {
      meter.review(() => this.demand(), this.limits?.maxRate, addressCaps.slowdown());
      out.flush();
    });
    onAbort(signal, () => {
      for (const loop of this.loops.values()) loop.stop();
      this.loops.clear();
    });
  }

  get openSockets(): number {
    return this.dialer.openSockets;
  }

  take({ limits, stops, plans }: Orders): void {
    if (this.signal.aborted) return;
    for (const id of stops) {
      this.loops.get(id)?.stop();
      this.loops.delete(id);
    }
    if (limits && !isDeepStrictEqual(limits, this.limits)) this.limit(limits);
    for (const plan of plans) {
      const loop = this.loops.get(plan.id);
      if (loop) loop.follow(plan);
      else this.loops.set(plan.id, new ProbeLoop(plan, this.services));
    }
  }

  private limit(limits: Limits): void {
    this.limits = limits;
    this.isDenied = denyList(limits.deny);
    // What is waiting or in flight was let through by the old limits.
    for (const loop of this.loops.values()) loop.reconsider();
    this.services.rateLimit.setRate(limits.maxRate);
    this.services.addressCaps.setRate(limits.maxRatePerAddress);
  }

  private demand(): Demand {
    const demand = new Map<number, number>();
    for (const { askedMs } of this.loops.values()) {
      if (askedMs !== undefined) demand.set(askedMs, (demand.get(askedMs) ?? 0) + 1);
    }
    return demand;
  }

  /** Those that one interval has no room for are scattered over it, since each keeps its phase. */
  private firstProbeAt(intervalMs: number): number {
    const now = this.services.scheduler.now();
    this.lastFirstProbeAt = Math.max(this.lastFirstProbeAt + SPACING_MS, now);
    const waitMs = this.lastFirstProbeAt - now;
    const share = ((this.lastFirstProbeAt / SPACING_MS) * GOLDEN) % 1;
    const at = now + (waitMs < intervalMs ? waitMs : share * intervalMs);
    return Math.min(Math.ceil(at / GROUP_MS) * GROUP_MS, now + intervalMs);
  }
}
