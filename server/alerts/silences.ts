import { randomUUID } from "node:crypto";
import { isActive, SILENCE_LIMITS, type Silence } from "@/lib/alerts/silence";
import { isoTime } from "@/lib/model/fields";
import type { RecordList } from "../store/records";
import { Refusal } from "../util/errors";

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

  async add(about: Pick<Silence, "kind" | "subject" | "reason" | "author">, durationMs: number) {
    const now = this.now();
    const times = { createdAt: isoTime(now), expiresAt: isoTime(now + durationMs) };
    const silence: Silence = { id: randomUUID(), ...about, ...times };
    await this.change((items) => {
      const active = items.filter((each) => isActive(each, now));
      if (active.length >= SILENCE_LIMITS.active) {
        throw new Refusal(
          "conflict",
          `there may be ${SILENCE_LIMITS.active} silences: end one first`,
        );
      }
      const past = items
        .filter((each) => !isActive(each, now))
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
      if (!isActive(silence, now)) throw new Refusal("conflict", "that silence is already over");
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
