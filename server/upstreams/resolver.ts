import { lookup } from "node:dns/promises";
import { closeSync, openSync } from "node:fs";
import { isIP } from "node:net";
import { devNull } from "node:os";

/** getaddrinfo does not tell a record's TTL. */
const FRESH_MS = 10_000;
/** How long a probe waits for a newer address before it uses the last one. */
const PATIENCE_MS = 200;
const SLOW_MS = 1000;
const FORGET_MS = 15 * 60_000;
/** More than getaddrinfo holds open at once. */
const SPARE_DESCRIPTORS = 4;

export type Lookup = (name: string) => Promise<string>;

interface Answer {
  at: number;
  slow: boolean;
  /** Absent when the look-up failed. A failure is not reused: each one counted is a new one. */
  ip?: string;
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
    private readonly lookup: Lookup = systemLookup,
  ) {}

  async resolve(host: string): Promise<string> {
    if (isIP(host)) return host;
    const last = this.answers.get(host);
    if (last?.ip === undefined) return this.refresh(host);
    if (this.now() - last.at < FRESH_MS || this.pending.has(host)) return last.ip;
    return orAfter(PATIENCE_MS, last.ip, this.refresh(host));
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
    let ip: string | undefined;
    try {
      ip = await this.lookup(name);
      return ip;
    } finally {
      const at = this.now();
      this.remember(name, { at, ip, slow: at - asked >= SLOW_MS });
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
async function systemLookup(name: string): Promise<string> {
  // With no descriptor left, getaddrinfo may say that the name does not exist.
  requireDescriptors();
  try {
    const found = await lookup(name, { all: true });
    const chosen = found.find(({ family }) => family === 4) ?? found[0];
    if (chosen) return chosen.address;
    throw Object.assign(new Error("The name has no address"), { code: "ENODATA" });
  } catch (error) {
    requireDescriptors();
    throw error;
  }
}

/** Throws the shortage itself, if there is one. */
function requireDescriptors(): void {
  const opened: number[] = [];
  try {
    while (opened.length < SPARE_DESCRIPTORS) opened.push(openSync(devNull, "r"));
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}
