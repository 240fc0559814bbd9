import { createHash } from "node:crypto";
import type { Context } from "hono";
import type { Records } from "../store/records";
import { callerOf, isPublic, isRead, type RequestLine } from "./access/caller";
import { HttpError } from "./http-error";
import { answerOf, KeptWrites, keptWrite, usedForAnother, type Answer } from "./kept-writes";

export const KEY_HEADER = "Idempotency-Key";
export const KEY_FORM = /^[!-~]{1,255}$/;

const LIMITS = { keys: 1000, ms: 24 * 3_600_000 };

/** Signing in and out has no caller to keep a key for, and doing either twice does no harm. */
export function takesKey(line: RequestLine): boolean {
  return !isRead(line) && !isPublic(line);
}

interface RecentWrite {
  fingerprint: string;
  at: number;
  answer: Promise<Answer>;
}

/** The answers to recent writes, so that one whose reply was lost can be sent again. */
export class RecentWrites {
  /** Oldest first. */
  private readonly writes = new Map<string, RecentWrite>();

  constructor(
    private readonly limits = LIMITS,
    private readonly now = () => performance.now(),
    private readonly kept?: KeptWrites,
  ) {}

  /** With the writes of other replicas and earlier runs. */
  static async open(records: Records): Promise<RecentWrites> {
    const kept = new KeptWrites(await records.list("recent-writes", keptWrite), LIMITS);
    return new RecentWrites(LIMITS, undefined, kept);
  }

  /** Does a write once for its caller and key. A repeat waits for the first, and gets its answer. */
  async once(c: Context, body: Buffer, write: () => Promise<Response>): Promise<Response> {
    const key = c.req.header(KEY_HEADER);
    if (key === undefined) return write();
    if (!KEY_FORM.test(key)) {
      throw new HttpError(400, `${KEY_HEADER} must be 1 to 255 ASCII characters, with no spaces`);
    }
    const { user, id } = callerOf(c);
    const name = JSON.stringify([user, id, key]);
    const request = JSON.stringify([c.req.method, c.req.path]);
    const fingerprint = createHash("sha256").update(request).update(body).digest("hex");

    this.forgetOld();
    const first = this.writes.get(name);
    if (first && first.fingerprint !== fingerprint) throw usedForAnother();
    const {
      body: text,
      isRepeat,
      ...init
    } = await (first ?? this.begin(name, fingerprint, write)).answer;
    const response = new Response(text || null, init);
    if (first ?? isRepeat) response.headers.set("idempotent-replayed", "true");
    return response;
  }

  private begin(name: string, fingerprint: string, write: () => Promise<Response>): RecentWrite {
    const run = () => write().then(answerOf);
    const answer = this.kept?.once(name, fingerprint, run) ?? run();
    // A refusal did nothing, so its key is free again. A failure may have done half, and is kept.
    answer.catch((error: unknown) => {
      if (HttpError.from(error).status !== 500) this.writes.delete(name);
    });
    const recent = { fingerprint, at: this.now(), answer };
    this.writes.set(name, recent);
    return recent;
  }

  private forgetOld(): void {
    for (const [name, { at }] of this.writes) {
      if (this.writes.size <= this.limits.keys && this.now() - at < this.limits.ms) return;
      this.writes.delete(name);
    }
  }
}

declare module "hono" {
  interface ContextVariableMap {
    recentWrites: RecentWrites;
  }
}
