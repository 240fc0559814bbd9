import { z } from "zod";
import { isoTime, time } from "@/lib/model/model";
import type { JsonFile } from "@/server/store/json-file";
import type { Grant } from "./grant";
import { LIMITS } from "./limits";
import { fingerprint, newSecret } from "./secrets";

export const storedSignIn = z.object({ fingerprint: z.string(), expiresAt: time });
type Stored = z.infer<typeof storedSignIn>;

/** The browsers that have signed in with the token. A new token ends them all. */
export class SignIns {
  /** Their ends, by fingerprint, oldest first. */
  private readonly ends: Map<string, number>;

  constructor(
    private readonly file: JsonFile<Stored>,
    private readonly token: string,
    private readonly onUnsaved: (error: unknown) => void,
  ) {
    this.ends = new Map(file.items.map((each) => [each.fingerprint, Date.parse(each.expiresAt)]));
  }

  /** Gives the cookie's value. */
  async begin(lifetimeMs: number): Promise<string> {
    const secret = newSecret();
    this.ends.set(fingerprint(secret, this.token), Date.now() + lifetimeMs);
    await this.save();
    return secret;
  }

  async end(id: string): Promise<void> {
    if (this.ends.delete(id)) await this.save();
  }

  has(id: string): boolean {
    return this.ends.has(id);
  }

  grantFor(secret: string): Grant | undefined {
    const id = fingerprint(secret, this.token);
    const expiresAt = this.ends.get(id) ?? 0;
    return expiresAt > Date.now() ? { role: "editor", id, expiresAt } : undefined;
  }

  /** A full disk must not keep out the person who has come to look at it. */
  private async save(): Promise<void> {
    const { ends } = this;
    for (const [id, end] of ends) if (end <= Date.now()) ends.delete(id);
    for (const id of [...ends.keys()].slice(0, -LIMITS.signIns)) ends.delete(id);
    await this.file
      .change(() => [...ends].map(([id, end]) => ({ fingerprint: id, expiresAt: isoTime(end) })))
      .catch(this.onUnsaved);
  }
}
