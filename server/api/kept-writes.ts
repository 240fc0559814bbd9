import { createCipheriv, createDecipheriv, hash, randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { RecordList } from "../store/records";
import { HttpError } from "./http-error";

/** A write that has had no answer for so long was cut short with the process that was doing it. */
const UNDER_WAY_MS = 30_000;
const POLL_MS = 50;

export const keptWrite = z.object({
  /** A digest of its caller and key. */
  id: z.string(),
  fingerprint: z.string(),
  at: z.number(),
  /** Absent while it is under way. */
  sealed: z.string().optional(),
});
type KeptWrite = z.infer<typeof keptWrite>;

export interface Answer {
  status: number;
  headers: [string, string][];
  body: string;
  isRepeat?: boolean;
}

export function usedForAnother(): HttpError {
  return new HttpError(422, "this Idempotency-Key was already used for a different request");
}

/** The answers to keyed writes, among the records: every replica has them, and so has the next run. */
export class KeptWrites {
  constructor(
    private readonly stored: RecordList<KeptWrite>,
    private readonly limits: { keys: number; ms: number },
  ) {}

  /** Records that cannot be written do not hold the write up: it may need none of them. */
  async once(name: string, fingerprint: string, write: () => Promise<Answer>): Promise<Answer> {
    const own = { id: hash("sha256", name, "base64url"), fingerprint, at: Date.now() };
    for (let first = await this.claim(own); first;) {
      if (first.fingerprint !== fingerprint) throw usedForAnother();
      if (first.sealed !== undefined) return { ...unseal(first.sealed, name), isRepeat: true };
      if (Date.now() - first.at > UNDER_WAY_MS) {
        const detail = "the first request with this key has no answer, and may have had its effect";
        throw new HttpError(409, detail);
      }
      await sleep(POLL_MS);
      first = this.find(own.id) ?? (await this.claim(own));
    }

    const end = (answer?: Answer) => {
      const kept = answer ? [{ ...own, sealed: seal(answer, name) }] : [];
      const others = (all: readonly KeptWrite[]) => all.filter(({ id }) => id !== own.id);
      return this.stored.change((all) => [...others(all), ...kept]).catch(() => undefined);
    };
    const answer = await write().catch(async (error: unknown) => {
      const failure = HttpError.from(error);
      await end(failure.status === 500 ? await answerOf(failure.toResponse()) : undefined);
      throw error;
    });
    await end(answer);
    return answer;
  }

  /** Gives the write that had the key first, if this is not it. */
  private async claim(own: KeptWrite): Promise<KeptWrite | undefined> {
    const { keys } = this.limits;
    try {
      await this.stored.change((all) => {
        const recent = all.filter((each) => this.isRecent(each));
        if (recent.some(({ id }) => id === own.id)) throw new Error("the key is taken");
        return [...recent, own].slice(-keys);
      });
      return undefined;
    } catch {
      return this.find(own.id);
    }
  }

  private find(id: string): KeptWrite | undefined {
    return this.stored.items.find((each) => each.id === id && this.isRecent(each));
  }

  private isRecent({ at }: KeptWrite): boolean {
    return Date.now() - at < this.limits.ms;
  }
}

export async function answerOf(response: Response): Promise<Answer> {
  return { status: response.status, headers: [...response.headers], body: await response.text() };
}

const CIPHER = "aes-256-gcm";
const keyOf = (name: string) => hash("sha256", `answer to ${name}`, "buffer");

/** An answer may hold an embed token, so it can be read only with the key that asked for it. */
function seal(answer: Answer, name: string): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv(CIPHER, keyOf(name), nonce);
  const text = [cipher.update(JSON.stringify(answer)), cipher.final()];
  return Buffer.concat([nonce, cipher.getAuthTag(), ...text]).toString("base64");
}

function unseal(sealed: string, name: string): Answer {
  const bytes = Buffer.from(sealed, "base64");
  const decipher = createDecipheriv(CIPHER, keyOf(name), bytes.subarray(0, 12));
  decipher.setAuthTag(bytes.subarray(12, 28));
  const text = Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]);
  return JSON.parse(text.toString()) as Answer;
}
