import type { Clocks } from "../util/clock";
import { every, onAbort } from "../util/signals";
import type { Batch, Limits, Load, Orders, ProbeTarget } from "./protocol";
import { SharedProbe, type Subscriber } from "./shared-probe";
import { noteStartDelay } from "./start-delays";
import { SILENCE_MS } from "./timing";

/** Silence is counted in ticks, so that a stall of our own is not held against a runner. */
const TICK_MS = 250;
/** More in one turn of the event loop would hold it up. */
const MOST_PLANS = 5000;
/** How much faster than a runner's clock ours may run. */
const DRIFT = 0.001;

/** The way to one runner. */
export interface Outlet {
  name: string;
  send(orders: Orders): void;
  /** Ends the link, once the runner is silent. Without this, it keeps its plans and is waited for. */
  drop?: () => void;
}

export interface Link {
  hear(batch: Batch): void;
  leave(): void;
}

export interface PoolOptions {
  clocks: Clocks;
  signal: AbortSignal;
  /** With its first plan. */
  onNeeded?: () => void;
  /** A runner has come or gone or has a new `load`, or the pool has become unobserved. */
  onChange: (load?: Load) => void;
}

/** A runner, as the server knows it. */
class Member {
  readonly probes = new Map<number, SharedProbe>();
  /** What it has yet to be told. */
  readonly unsent = new Set<SharedProbe>();
  stops: number[] = [];
  lacksLimits = true;
  silentMs = 0;
  stretch: Load["stretch"];
  /** Our clock less its clock, by the batch that came soonest, and when that was last worked out. */
  private offset = Infinity;
  private offsetAt = 0;

  constructor(readonly outlet: Outlet) {}

  /** How much longer than the quickest a batch was on its way, or in our queue. */
  delayOf(sentAt: number, now: number): number {
    this.offset = Math.min(this.offset + (now - this.offsetAt) * DRIFT, now - sentAt);
    this.offsetAt = now;
    return now - sentAt - this.offset;
  }
}

/**
 * The probes that are made from one place, and the runners that share them: the server's thread, or
 * a site's agents. Identical probes are made once.
 */
export class Pool {
  private readonly probes = new Map<string, SharedProbe>();
  private readonly members = new Set<Member>();
  private readonly owners = new Map<SharedProbe, Member>();
  private limits: Limits | undefined;
  private lastId = 0;
  /** While there is no runner: for how long none has been heard. */
  private aloneMs = 0;
  private isSending = false;

  constructor(private readonly options: PoolOptions) {
    every(TICK_MS, options.signal, () => this.tick());
    onAbort(options.signal, () => this.dropAll());
  }

  get runners(): { name: string; stretch: Load["stretch"] }[] {
    return Array.from(this.members, ({ outlet, stretch }) => ({ name: outlet.name, stretch }));
  }

  /** It has had no runner for so long that its nodes are stale. */
  get isUnobserved(): boolean {
    return this.members.size === 0 && this.aloneMs >= SILENCE_MS;
  }

  /** Probes a second. */
  get asked(): number {
    let asked = 0;
    for (const { intervalMs } of this.probes.values()) asked += 1000 / intervalMs;
    return asked;
  }

  limit(limits: Limits): void {
    this.limits = limits;
    for (const member of this.members) member.lacksLimits = true;
    this.sendSoon();
  }

  subscribe(node: Subscriber, target: ProbeTarget): SharedProbe {
    const key = keyOf(target);
    const known = this.probes.get(key);
    const probe = known ?? new SharedProbe(++this.lastId, target);
    probe.add(node);
    if (known) this.amend(probe, { soon: true });
    else {
      this.probes.set(key, probe);
      if (probe.id === 1) this.options.onNeeded?.();
      if (!this.owners.has(probe)) this.assign(probe);
    }
    return probe;
  }

  unsubscribe(node: Subscriber, probe: SharedProbe): void {
    if (probe.remove(node)) this.amend(probe);
    else {
      this.probes.delete(keyOf(probe.target));
      this.withdraw(probe);
    }
  }

  /** Has its plan sent again. */
  amend(probe: SharedProbe, { soon = false } = {}): void {
    probe.isWantedSoon ||= soon;
    this.owners.get(probe)?.unsent.add(probe);
    this.sendSoon();
  }

  /** A runner takes the plans that have none, or else its share of the others'. */
  join(outlet: Outlet): Link {
    const member = new Member(outlet);
    const share = Math.ceil(this.probes.size / (this.members.size + 1));
    const taken =
      this.members.size === 0
        ? [...this.probes.values()]
        : [...this.members].flatMap(({ probes }) => [...probes.values()].slice(share));
    this.members.add(member);
    for (const probe of taken) this.move(probe);
    this.sendSoon();
    this.options.onChange();
    return { hear: (batch) => this.hear(member, batch), leave: () => this.leave(member) };
  }

  dropAll(): void {
    for (const member of this.members) this.drop(member);
  }

  private drop(member: Member): void {
    this.leave(member);
    member.outlet.drop?.();
  }

  private leave(member: Member): void {
    if (!this.members.delete(member) || this.options.signal.aborted) return;
    this.aloneMs = member.silentMs;
    for (const probe of [...member.probes.values()]) this.move(probe);
    this.options.onChange(member.stretch && { again: false });
  }

  private move(probe: SharedProbe): void {
    this.withdraw(probe);
    // Each runner's deadline starts anew, so runners that come and go could put it off for ever.
    for (const node of probe.nodes) node.expireIfOld();
    this.assign(probe);
  }

  private assign(probe: SharedProbe): void {
    let least: Member | undefined;
    for (const member of this.members) {
      if (!least || member.probes.size < least.probes.size) least = member;
    }
    if (!least) return;
    this.owners.set(probe, least);
    least.probes.set(probe.id, probe);
    this.amend(probe);
  }

  private withdraw(probe: SharedProbe): void {
    const member = this.owners.get(probe);
    this.owners.delete(probe);
    member?.probes.delete(probe.id);
    member?.unsent.delete(probe);
    member?.stops.push(probe.id);
    this.sendSoon();
  }

  /** A runner is believed only about the plans that it holds now. */
  private hear(member: Member, { sentAt, news, results, delays, certificates, load }: Batch): void {
    if (!this.members.has(member)) return;
    const { clocks } = this.options;
    const [now, wall] = [clocks.monotonic(), clocks.wall()];
    const delayMs = member.delayOf(sentAt, now);
    member.silentMs = Math.min(member.silentMs, delayMs);

    for (const delay of delays) noteStartDelay("node", delay);
    for (const [id, certificate] of certificates) {
      for (const node of member.probes.get(id)?.nodes ?? []) node.sawCertificate(certificate);
    }
    for (const [id, index, waitedMs, elapsedMs, isLatency] of results) {
      const [probe, told] = [member.probes.get(id), news[index]];
      if (!probe || !told) continue;
      const ageMs = Math.round(Math.min(waitedMs + delayMs, now));
      const timing = { at: wall - ageMs, tick: now - ageMs, ageMs, elapsedMs, isLatency };
      if (probe.deliver(told, timing)) this.amend(probe);
    }
    if (!load) return;
    member.stretch = load.stretch;
    this.options.onChange(load);
  }

  private tick(): void {
    const { isUnobserved } = this;
    for (const member of this.members) {
      member.silentMs += TICK_MS;
      if (member.silentMs < SILENCE_MS) continue;
      if (member.outlet.drop) this.drop(member);
      else for (const probe of member.probes.values()) probe.expire();
    }
    if (this.members.size > 0) return;
    this.aloneMs += TICK_MS;
    if (!this.isUnobserved) return;
    if (!isUnobserved) this.options.onChange();
    for (const probe of this.probes.values()) probe.expire();
  }

  /** All that one change to the config brings goes together. */
  private sendSoon(): void {
    if (this.isSending) return;
    this.isSending = true;
    queueMicrotask(() => this.send());
  }

  private send(): void {
    if (this.options.signal.aborted) return;
    for (const member of this.members) {
      const { unsent, stops, lacksLimits, outlet } = member;
      const plans: Orders["plans"] = [];
      for (const probe of unsent) {
        unsent.delete(probe);
        if (plans.push(probe.takePlan()) >= MOST_PLANS) break;
      }
      member.stops = [];
      member.lacksLimits = false;
      if (!lacksLimits && stops.length + plans.length === 0) continue;
      outlet.send({ limits: lacksLimits ? this.limits : undefined, stops, plans });
    }
    this.isSending = [...this.members].some(({ unsent }) => unsent.size > 0);
    if (this.isSending) setImmediate(() => this.send());
  }
}

function keyOf({ host, port, timeoutMs, tls, request }: ProbeTarget): string {
  return [host, port, timeoutMs, tls?.name, tls?.verify, request].join(" ");
}
