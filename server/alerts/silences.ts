import { randomUUID } from "node:crypto";
import { isOpen, SILENCE_LIMITS, type Matcher, type Silence } from "@/lib/alerts/silence";
import { isoTime } from "@/lib/model/fields";
import type { RecordList } from "../store/records";
import { Refusal } from "../util/errors";

const FURTHEST_START_MS = 366 * 86_400_000;

const endOf = ({ ended, expiresAt }: Silence) => ended?.at ?? expiresAt;

/** The silences in force, and the latest that are over. None takes effect unless it is kept. */
export class Silences {
  constructor(
    private readonly stored: RecordList<Silence>,
    private readonly now: () => number,
  ) {}

  /** The one that ends last comes first. */
  list(): Silence[] {
    return this.stored.items.toSorted((a, b) => endOf(b).localeCompare(endOf(a)));
  }

  async add(about: Matcher & Pick<Silence, "startsAt" | "reason" | "author">, durationMs: number) {
    const now = this.now();
    const start = about.startsAt === undefined ? now : Date.parse(about.startsAt);
    if (start + durationMs <= now || start > now + FURTHEST_START_MS) {
      const why =
        start > now ? "is more than a year ahead" : "is so long ago that it would be over";
      throw new Refusal("invalid", `startsAt ${why}`);
    }
    const startsAt = start > now ? isoTime(start) : undefined;
    const times = { createdAt: isoTime(now), startsAt, expiresAt: isoTime(start + durationMs) };
    const silence: Silence = { id: randomUUID(), ...about, ...times };
    await this.change((items) => {
      const active = items.filter((each) => isOpen(each, now));
      if (active.length >= SILENCE_LIMITS.active) {
        throw new Refusal(
          "conflict",
          `there may be ${SILENCE_LIMITS.active} silences: end one first`,
        );
      }
      const past = items
        .filter((each) => !isOpen(each, now))
        .sort((a, b) => endOf(a).localeCompare(endOf(b)));
      return [...past.slice(-SILENCE_LIMITS.past), ...active, silence];
    });
    return silence;
  }

  async end(id: string, by: string): Promise<Silence | undefined> {
    await this.change((items) => {
      const now = this.now();
      const silence = items.find((each) => each.id === id);
      if (!silence) throw new Refusal("not-found", "there is no silence with that id");
      if (!isOpen(silence, now)) throw new Refusal("conflict", "that silence is already over");
      return items.with(items.indexOf(silence), { ...silence, ended: { at: isoTime(now), by } });
    });
    return this.stored.items.find((each) => each.id === id);
  }

  private async change(edit: Parameters<RecordList<Silence>["change"]>[0]): Promise<void> {
    await this.stored.change(edit).catch((error: unknown) => {
      if (!(error instanceof Refusal && error.reason === "unavailable")) throw error;
      throw new Refusal("unavailable", `the silences are as they were: ${error.message}`);
    });
  }
}
