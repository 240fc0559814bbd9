import type { Exchange } from "./counting-proxy";
import type { Measures } from "./figures";

/** What the lab has done, on the clock of `performance.now()`. Both sides are timed from it. */
export interface Actions {
  followed?: { object: string; isOver: boolean };
  deleted?: { object: string; at: number };
  written?: { version: string; at: number };
  isRevoked?: boolean;
}

/** Notes what one side asks of the API server, and what it tells its user. Each side has one. */
export class ClientLog {
  private readonly exchanges: Exchange[] = [];
  private readonly arrivals = new Map<string, number>();
  private readonly endings = new Map<string, { outcome: string; at: number }>();
  private shown = 0;

  asked(exchange: Exchange): void {
    this.exchanges.push(exchange);
  }

  delivered(version: string): void {
    if (!this.arrivals.has(version)) this.arrivals.set(version, performance.now());
  }

  waitEnded(object: string, outcome: string): void {
    this.endings.set(object, { outcome, at: performance.now() });
  }

  complained(message: string): void {
    if (/\bHTTP 403\b/.test(message)) this.shown += 1;
  }

  hasDelivered(version: string): boolean {
    return this.arrivals.has(version);
  }

  outcomeOf(object: string): string | undefined {
    return this.endings.get(object)?.outcome;
  }

  refusals(): NonNullable<Measures["refusals"]> {
    return { got: this.count("refused"), shown: this.shown };
  }

  measure({ followed, deleted, written, isRevoked }: Actions): Measures {
    const ending = deleted && this.endings.get(deleted.object);
    const arrival = written && this.arrivals.get(written.version);
    return {
      requests: followed && {
        reads: this.count("read", followed.object),
        watches: this.count("watch", followed.object),
        isFinal: followed.isOver,
      },
      wait:
        deleted &&
        (ending ? { outcome: ending.outcome, afterMs: ending.at - deleted.at } : "running"),
      delayMs: written && (arrival === undefined ? "running" : arrival - written.at),
      refusals: isRevoked ? this.refusals() : undefined,
    };
  }

  count(kind: Exchange["kind"], object?: string): number {
    return this.exchanges.filter(
      (each) => each.kind === kind && (object === undefined || each.object === object),
    ).length;
  }
}
