import { z } from "zod";
import { isoTime, time } from "@/lib/model/fields";
import type { RecordList } from "@/server/store/records";
import { messageOf, Refusal } from "@/server/util/errors";
import type { Logger } from "@/server/util/log";
import type { Caller } from "./caller";
import { LIMITS } from "./limits";
import { fingerprint, newSecret } from "./secrets";

export const storedSignIn = z.object({
  fingerprint: z.string(),
  expiresAt: time,
  /** A sign-in with the token has neither, and is an editor's. */
  user: z.string().optional(),
  role: z.enum(["viewer", "editor"]).optional(),
});
type Stored = z.infer<typeof storedSignIn>;
export type Identity = Pick<Stored, "user" | "role">;

/** The browsers that have signed in. */
export class SignIns {
  /**
   * Changes that are in force but not yet kept: a full disk must not keep out the person who has
   * come to look at it, or keep in one who has left.
   */
  private readonly unsaved = { begun: [] as Stored[], ended: new Set<string>() };
  private isRetrying = false;

  /** `key` stands for the rules that they were let in under. Another key ends them all. */
  constructor(
    private readonly stored: RecordList<Stored>,
    private readonly key: string,
    private readonly log: Logger,
  ) {}

  /** Gives the cookie's value. `replaced` are the ids of the browser's earlier sign-ins. */
  async begin(lifetimeMs: number, who: Identity = {}, replaced: string[] = []): Promise<string> {
    const secret = newSecret();
    const expiresAt = isoTime(Date.now() + lifetimeMs);
    const signIn = { fingerprint: fingerprint(secret, this.key), expiresAt, ...who };
    this.unsaved.begun = [...this.unsaved.begun, signIn].slice(-LIMITS.signIns);
    for (const id of replaced) this.unsaved.ended.add(id);
    await this.save().catch((err: unknown) => {
      this.log.warn({ err }, "a sign-in could not be written, and will not survive a restart");
    });
    return secret;
  }

  /** They end here at once. It rejects if a restart, or another replica, would still take one. */
  async end(ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    for (const id of ids) this.unsaved.ended.add(id);
    try {
      await this.save();
    } catch (err) {
      if (!this.stored.items.some((each) => ids.includes(each.fingerprint))) return;
      const warning =
        "the sign-out could not be written, and is being tried again. Until then, a copy of its cookie would sign in after a restart, or on another replica";
      this.log.error({ err }, warning);
      throw new Refusal("unavailable", `${warning}: ${messageOf(err)}`);
    }
  }

  /** Writes what could not be written before. Its failure has been logged already. */
  async retry(): Promise<void> {
    const { begun, ended } = this.unsaved;
    if (this.isRetrying || begun.length + ended.size === 0) return;
    this.isRetrying = true;
    await this.save().catch(() => undefined);
    this.isRetrying = false;
  }

  has(id: string): boolean {
    return this.find(id) !== undefined;
  }

  callerWith(secret: string): (Caller & { id: string }) | undefined {
    const id = fingerprint(secret, this.key);
    const found = this.find(id);
    if (!found) return undefined;
    const { role = "editor", user } = found;
    const expiresAt = Date.parse(found.expiresAt);
    return expiresAt > Date.now() ? { role, user, id, expiresAt } : undefined;
  }

  private find(id: string): Stored | undefined {
    const { begun, ended } = this.unsaved;
    const isIt = (each: Stored) => each.fingerprint === id;
    return ended.has(id) ? undefined : (begun.find(isIt) ?? this.stored.items.find(isIt));
  }

  private async save(): Promise<void> {
    const { unsaved } = this;
    const [begun, ended] = [unsaved.begun, new Set(unsaved.ended)];
    await this.stored.change((items) =>
      withinLimits(
        [...new Map([...items, ...begun].map((each) => [each.fingerprint, each])).values()].filter(
          (each) => !ended.has(each.fingerprint) && Date.parse(each.expiresAt) > Date.now(),
        ),
      ),
    );
    unsaved.begun = unsaved.begun.filter((each) => !begun.includes(each));
    for (const id of ended) unsaved.ended.delete(id);
  }
}

/** The oldest go. One user's script that signs in over and over must not sign everyone else out. */
function withinLimits(all: Stored[]): Stored[] {
  const counts = new Map<string, number>();
  function isKept({ user }: Stored): boolean {
    if (user === undefined) return true;
    const newer = counts.get(user) ?? 0;
    counts.set(user, newer + 1);
    return newer < LIMITS.signInsOfUser;
  }
  return all.toReversed().filter(isKept).slice(0, LIMITS.signIns).reverse();
}
