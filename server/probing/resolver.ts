import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import type { Observer } from "./observer";

/** getaddrinfo does not tell a record's TTL. */
const FRESH_MS = 10_000;
/** How long a probe waits for a newer address before it uses the last one. */
const PATIENCE_MS = 200;
const SLOW_MS = 1000;
const FORGET_MS = 15 * 60_000;

/** The first address is the one to dial. */
export type Lookup = (name: string) => Promise<[string, ...string[]]>;

interface Answer {
  at: number;
  slow: boolean;
  /** Absent when the look-up failed. A failure is not reused: each one counted is a new one. */
  ips?: [string, ...string[]];
}

/**
 * Turns names into addresses. Node runs only two getaddrinfo calls at a time for the whole process
 * and cannot cancel one. So a name has one look-up in flight, names known to be slow take turns,
 * and a look-up has no timeout of ours: it may only be waiting behind another.
 */
export class Resolver {
  /** Oldest first. */
  private readonly answers = new Map<string, Answer>();
  private readonly pending = new Map<string, Promise<string>>();
  private slowLane: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly now: () => number,
    private readonly lookup: Lookup,
  ) {}

  async resolve(host: string): Promise<string> {
    if (isIP(host)) return host;
    const last = this.answers.get(host);
    if (!last?.ips) return this.refresh(host);
    if (this.now() - last.at < FRESH_MS || this.pending.has(host)) return last.ips[0];
    return orAfter(PATIENCE_MS, last.ips[0], this.refresh(host));
  }

  /** Every address that the name was last known to have. An old answer is renewed for next time. */
  known(name: string): readonly string[] {
    const last = this.answers.get(name);
    if (!last || this.now() - last.at >= FRESH_MS) this.refresh(name).catch(() => undefined);
    return last?.ips ?? [];
  }

  private refresh(name: string): Promise<string> {
    let result = this.pending.get(name);
    if (result) return result;
    if (this.answers.get(name)?.slow) {
      result = this.slowLane.then(() => this.ask(name));
      this.slowLane = result.catch(() => undefined);
    } else {
      result = this.ask(name);
    }
    result = result.finally(() => this.pending.delete(name));
    this.pending.set(name, result);
    return result;
  }

  private async ask(name: string): Promise<string> {
    const asked = this.now();
    let ips: Answer["ips"];
    try {
      ips = await this.lookup(name);
      return ips[0];
    } finally {
      const at = this.now();
      this.remember(name, { at, ips, slow: at - asked >= SLOW_MS });
    }
  }

  private remember(name: string, answer: Answer): void {
    this.answers.delete(name);
    for (const [old, { at }] of this.answers) {
      if (answer.at - at < FORGET_MS) break;
      this.answers.delete(old);
    }
    this.answers.set(name, answer);
  }
}

function orAfter(ms: number, fallback: string, result: Promise<string>): Promise<string> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, fallback).unref();
    result.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Prefers IPv4, as the gateway does. */
export function systemLookup(observer: Pick<Observer, "requireDescriptors">): Lookup {
  return async (name) => {
    observer.requireDescriptors();
    const found = await lookup(name, { all: true });
    const [first, ...rest] = found
      .sort((a, b) => a.family - b.family)
      .map(({ address }) => address);
    if (first !== undefined) return [first, ...rest];
    throw Object.assign(new Error("The name has no address"), { code: "ENODATA" });
  };
}
