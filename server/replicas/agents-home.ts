import type { IncomingMessage, ServerResponse } from "node:http";
import type { Presence } from "../store/postgres/shared-log";
import { pause } from "../util/signals";

/** The question names the replica that it is for, since an address may have passed to another. */
const ASKED = "x-watchglass-replica";
const EPOCH = "x-watchglass-epoch";
const ASK_MS = 500;
const ANSWER_MS = 2000;

/**
 * Which replica takes the agents while several observe, which they do only out of reach of
 * PostgreSQL. So they ask each other: it is the one whose term has the latest lease, and among
 * those that had none, the first by id.
 */
export class AgentsHome {
  /** Of this replica's term, while it has one. It is 0 for a term that began alone. */
  epoch: number | undefined;
  /** The address of the replica that takes them in place of this one. */
  elsewhere: string | undefined;
  /** Told when they go elsewhere, and when they are due here again. */
  onMove: ((areElsewhere: boolean) => void) | undefined;

  constructor(
    private readonly id: string,
    private readonly basePath: string,
  ) {}

  /** Adds the answer to a request from `keepAsking`, and leaves any other alone. */
  answer({ headers }: IncomingMessage, response: ServerResponse): void {
    if (headers[ASKED] === this.id && this.epoch !== undefined) {
      response.setHeader(EPOCH, this.epoch);
    }
  }

  /** For a term. `known` gives nobody while PostgreSQL says who leads. */
  async keepAsking(known: () => readonly Presence[], signal: AbortSignal): Promise<void> {
    for (;;) {
      const others = await Promise.all(
        known()
          .filter(({ id }) => id !== this.id)
          .map(async (other) => ({ ...other, epoch: await this.epochOf(other) })),
      );
      if (signal.aborted) return;
      const own = { id: this.id, epoch: this.epoch ?? 0, address: undefined };
      const [home] = [own, ...others].sort((a, b) => b.epoch - a.epoch || (a.id < b.id ? -1 : 1));
      this.elsewhere = home?.address;
      this.onMove?.(this.elsewhere !== undefined);
      await pause(ASK_MS, signal);
    }
  }

  endTerm(): void {
    this.epoch = this.elsewhere = this.onMove = undefined;
  }

  /** One that follows, or does not answer, comes last. */
  private async epochOf({ id, address }: Presence): Promise<number> {
    const answer = await fetch(`http://${address}${this.basePath}/livez`, {
      method: "HEAD",
      headers: { [ASKED]: id },
      redirect: "manual",
      signal: AbortSignal.timeout(ANSWER_MS),
    }).catch(() => undefined);
    return Number(answer?.headers.get(EPOCH) ?? -1);
  }
}
