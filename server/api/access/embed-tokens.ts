import { randomBytes } from "node:crypto";
import { z } from "zod";
import { isoTime } from "@/lib/model/fields";
import { embedToken, type EmbedToken } from "@/lib/protocol/access";
import { EMBED_PREFIX } from "@/server/config/config";
import type { RecordList } from "@/server/store/records";
import { HttpError } from "../http-error";
import type { Caller } from "./caller";
import { LIMITS } from "./limits";
import { fingerprint, newSecret } from "./secrets";

export const storedEmbedToken = embedToken.extend({ fingerprint: z.string() });
type Stored = z.infer<typeof storedEmbedToken>;

const isCurrent = ({ expiresAt }: Stored) => Date.parse(expiresAt) > Date.now();

/** Read-only passes to one card each. Only their fingerprints are kept. */
export class EmbedTokens {
  constructor(private readonly stored: RecordList<Stored>) {}

  list(): EmbedToken[] {
    return this.stored.items.filter(isCurrent).map(({ fingerprint, ...token }) => token);
  }

  has(id: string): boolean {
    return this.stored.items.some((token) => token.id === id);
  }

  async mint(about: Pick<EmbedToken, "label" | "card" | "createdBy">, lifetimeMs: number) {
    const token = EMBED_PREFIX + newSecret();
    const now = Date.now();
    const minted: EmbedToken = {
      id: randomBytes(6).toString("hex"),
      ...about,
      createdAt: isoTime(now),
      expiresAt: isoTime(now + lifetimeMs),
    };
    await this.stored.change((items) => {
      const current = items.filter(isCurrent);
      if (current.length >= LIMITS.embedTokens) {
        throw new HttpError(
          409,
          `there may be ${LIMITS.embedTokens} embed tokens: revoke one first`,
        );
      }
      return [...current, { ...minted, fingerprint: fingerprint(token) }];
    });
    return { ...minted, token };
  }

  async revoke(id: string): Promise<void> {
    if (!this.list().some((token) => token.id === id)) {
      throw new HttpError(404, "there is no embed token with that id");
    }
    await this.stored.change((items) => items.filter((token) => token.id !== id));
  }

  callerWith(token: string): Caller | undefined {
    const wanted = fingerprint(token);
    const found = this.stored.items.find((each) => each.fingerprint === wanted && isCurrent(each));
    if (!found) return undefined;
    return {
      role: "embed",
      id: found.id,
      card: found.card,
      expiresAt: Date.parse(found.expiresAt),
    };
  }
}
