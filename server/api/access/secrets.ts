import { createHmac, hash, randomBytes, timingSafeEqual } from "node:crypto";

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
