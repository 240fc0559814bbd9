import { setTimeout as sleep } from "node:timers/promises";
import { pack, unpack } from "../packed";
import type { Database } from "./database";
import { LEASE_MS } from "./shared-log";

/** Long enough for a leader to die and another to take over. */
const PATIENCE_MS = 2 * LEASE_MS;
const POLL_MS = 25;

/** Questions for whichever replica leads. They pass through PostgreSQL, so they outlast a failover. */
export class Calls {
  constructor(private readonly db: Database) {}

  /** Rejects if no answer comes, and says whether the call may have had its effect. */
  async make(request: unknown): Promise<unknown> {
    const { db } = this;
    const insert = "INSERT INTO watchglass_calls (request) VALUES ($1) RETURNING id";
    const id = (await db.row<{ id: number }>(insert, [pack(request)]))?.id;
    for (const giveUpAt = performance.now() + PATIENCE_MS; ;) {
      await sleep(POLL_MS);
      const ended = await db.row<{ answer: Buffer | null; wasTaken: boolean }>(
        `DELETE FROM watchglass_calls WHERE id = $1
           AND ($2 OR answer IS NOT NULL OR taken_in < (SELECT epoch FROM watchglass_lease))
         RETURNING answer, taken_in IS NOT NULL AS "wasTaken"`,
        [id, performance.now() > giveUpAt],
      );
      if (ended?.answer) return unpack(ended.answer);
      if (ended?.wasTaken === false) throw new Error("no replica is leading: try again");
      if (ended ?? performance.now() > giveUpAt + PATIENCE_MS) {
        throw new Error("the leader did not answer, and may or may not have done it");
      }
    }
  }

  /** Each call is taken once, and only in the present epoch. */
  async take(epoch: number, upTo: number): Promise<{ id: number; request: unknown }[]> {
    const taken = await this.db.rows<{ id: number; request: Buffer }>(
      `UPDATE watchglass_calls SET taken_in = $1
       WHERE taken_in IS NULL AND id <= $2 AND $1 = (SELECT epoch FROM watchglass_lease)
       RETURNING id, request`,
      [epoch, upTo],
    );
    return taken.map(({ id, request }) => ({ id, request: unpack(request) }));
  }

  async answer(id: number, answer: unknown): Promise<void> {
    await this.db.rows("UPDATE watchglass_calls SET answer = $2 WHERE id = $1", [id, pack(answer)]);
  }
}
