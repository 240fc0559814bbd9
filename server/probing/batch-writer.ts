import type { Clocks } from "../util/clock";
import type { Batch, Load, News, ShownCertificate } from "./protocol";

/** Each batch wakes the server, which costs it more than dozens of results do. */
const GATHER_MS = 50;
/** Keeps a batch quick to take in, even when every result in it is an event. */
const MOST_RESULTS = 1000;

/** Calls `flush` when a batch has had its time to fill. */
export type Gather = (flush: () => void) => void;

/** Gathers what a runner has to tell into batches. */
export class BatchWriter {
  private batch = emptyBatch();
  private readonly indexes = new Map<string | number, number>();
  private isGathering = false;

  constructor(
    private readonly send: (batch: Batch) => void,
    private readonly clocks: Clocks,
    private readonly signal: AbortSignal,
    private readonly gather: Gather = (flush) => setTimeout(flush, GATHER_MS),
  ) {}

  result(id: number, news: News, elapsedMs = 0, isLatency = false): void {
    const { results } = this.batch;
    // Until the batch is sent, the age's place holds the time.
    results.push([id, this.indexOf(news), this.clocks.monotonic(), rounded(elapsedMs), isLatency]);
    if (results.length >= MOST_RESULTS) this.flush();
    else this.flushSoon();
  }

  delay(delayMs: number): void {
    this.batch.delays.push(Math.max(0, Math.ceil(delayMs)));
  }

  certificate(id: number, certificate: ShownCertificate): void {
    this.batch.certificates.push([id, certificate]);
  }

  load(load: Load): void {
    this.batch.load = load;
  }

  /** Sends even an empty batch, as a sign of life. */
  flush(): void {
    const { batch } = this;
    this.batch = emptyBatch();
    this.indexes.clear();
    batch.sentAt = this.clocks.monotonic();
    for (const result of batch.results) result[2] = Math.round(batch.sentAt - result[2]);
    if (!this.signal.aborted) this.send(batch);
  }

  private flushSoon(): void {
    if (this.isGathering) return;
    this.isGathering = true;
    this.gather(() => {
      this.isGathering = false;
      this.flush();
    });
  }

  private indexOf(news: News): number {
    const key = news.kind === "status" ? news.status : JSON.stringify(news);
    let index = this.indexes.get(key);
    if (index === undefined) this.indexes.set(key, (index = this.batch.news.push(news) - 1));
    return index;
  }
}

function emptyBatch(): Batch {
  return { sentAt: 0, news: [], results: [], delays: [], certificates: [] };
}

function rounded(ms: number): number {
  return Math.round(ms * 100) / 100;
}
