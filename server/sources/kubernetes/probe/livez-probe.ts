import type { HealthAnswer } from "@/lib/model/model";
import { toAnswer, type Reply } from "./ask-health";

/** `/livez` is asked together with `/readyz`, and its answer is normally this close behind. */
const GRACE_MS = 250;
const AWAITED: HealthAnswer = { path: "/livez", failedChecks: [], error: "no answer yet" };

/** Asks `/livez` beside `/readyz`, without letting a slow one hold up the verdict. */
export class LivezProbe {
  private asking: Promise<void> | undefined;
  private latest = AWAITED;
  /** Whether `latest` came too late for its own round. */
  private late = false;

  constructor(private readonly ask: (path: string) => Promise<Reply>) {}

  start(): void {
    this.asking ??= this.ask("/livez").then((reply) => {
      this.latest = toAnswer(reply);
      this.asking = undefined;
    });
  }

  /** A `/livez` that is always slow shows its latest answer. One that just turned slow has none. */
  async answer(): Promise<HealthAnswer> {
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([this.asking, new Promise((end) => (timer = setTimeout(end, GRACE_MS)))]);
    clearTimeout(timer);
    if (this.asking && !this.late) this.latest = AWAITED;
    this.late = this.asking !== undefined;
    return this.latest;
  }
}
