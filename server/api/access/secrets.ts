import { createHmac, hash, randomBytes, timingSafeEqual } from "node:crypto";
import { HttpError } from "../http-error";
import { LIMITS } from "./limits";

export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

/** What is stored in a secret's place. Under another key, the same secret is not recognised. */
export function fingerprint(secret: string, key = ""): string {
  return createHmac("sha256", key).update(secret).digest("base64url");
}

export function isSameSecret(given: string, expected: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", expected, "buffer"));
}

const MOST_ADDRESSES = 10_000;

/** Slows the guessing of the token. */
export class GuessLimiter {
  /** Oldest window first. */
  private readonly windows = new Map<string, { endsAt: number; failures: number }>();

  constructor(private readonly now = () => performance.now()) {}

  /** Gives what `isRight` gives. An address with too many failures is refused without the check. */
  check(address: string, isRight: () => boolean): boolean {
    const now = this.now();
    for (const [each, { endsAt }] of this.windows) {
      if (endsAt > now && this.windows.size <= MOST_ADDRESSES) break;
      this.windows.delete(each);
    }
    const window = this.windows.get(address) ?? {
      endsAt: now + LIMITS.attemptWindowMs,
      failures: 0,
    };
    if (window.failures >= LIMITS.attempts) {
      const seconds = String(Math.ceil((window.endsAt - now) / 1000));
      const detail = `too many wrong tokens came from this address: try again in ${seconds} s`;
      throw new HttpError(429, detail, { "retry-after": seconds });
    }
    if (isRight()) return true;
    window.failures++;
    this.windows.set(address, window);
    return false;
  }
}
