import { z } from "zod";
import { isoTime, time } from "@/lib/model/fields";
import type { RecordList } from "@/server/store/records";
import type { Caller } from "./caller";
import { LIMITS } from "./limits";
import { fingerprint, newSecret } from "./secrets";

export const storedSignIn = z.object({ fingerprint: z.string(), expiresAt: time });
type Stored = z.infer<typeof storedSignIn>;

/** The browsers that have signed in with the token. A new token ends them all. */
export class SignIns {
  /**
   * Changes that are in force but not yet kept: a full disk must not keep out the person who has
   * come to look at it. They are tried again with the next one.
   */
  private readonly unsaved = { begun: [] as Stored[], ended: new Set<string>() };

  constructor(
    private readonly stored: RecordList<Stored>,
    private readonly token: string,
    private readonly onUnsaved: (error: unknown) => void,
  ) {}

  /** Gives the cookie's value. */
  async begin(lifetimeMs: number): Promise<string> {
    const secret = newSecret();
    const expiresAt = isoTime(Date.now() + lifetimeMs);
    const signIn = { fingerprint: fingerprint(secret, this.token), expiresAt };
    this.unsaved.begun = [...this.unsaved.begun, signIn].slice(-LIMITS.signIns);
    await this.save();
    return secret;
  }

  async end(id: string): Promise<void> {
    if (!this.has(id)) return;
    this.unsaved.ended.add(id);
    await this.save();
  }

  has(id: string): boolean {
    return this.find(id) !== undefined;
  }

  callerWith(secret: string): Caller | undefined {
    const id = fingerprint(secret, this.token);
    const expiresAt = Date.parse(this.find(id)?.expiresAt ?? "");
    return expiresAt > Date.now() ? { role: "editor", id, expiresAt } : undefined;
  }

  private find(id: string): Stored | undefined {
    const { begun, ended } = this.unsaved;
    const isIt = (each: Stored) => each.fingerprint === id;
    return ended.has(id) ? undefined : (begun.find(isIt) ?? this.stored.items.find(isIt));
  }

  private async save(): Promise<void> {
    const { unsaved } = this;
    const [begun, ended] = [unsaved.begun, new Set(unsaved.ended)];
    try {
      await this.stored.change((items) =>
        [...new Map([...items, ...begun].map((each) => [each.fingerprint, each])).values()]
          .filter((each) => !ended.has(each.fingerprint) && Date.parse(each.expiresAt) > Date.now())
          .slice(-LIMITS.signIns),
      );
      unsaved.begun = unsaved.begun.filter((each) => !begun.includes(each));
      for (const id of ended) unsaved.ended.delete(id);
    } catch (error) {
      this.onUnsaved(error);
    }
  }
}
