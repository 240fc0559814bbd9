import type { ChangeTally, Mark, Segment, SegmentSummary } from "./journal";
import { pack, packInSteps, unpack } from "./packed";
import type { Sql } from "./sql";
import type { Steps } from "../util/steps";

/** A summary is a row of `chapters`, and its parts are rows of `crowds`. All can be made again. */
export class SummaryTable {
  constructor(private readonly sql: Sql) {}

  /** The summarised segments from an event on that begin by a moment. */
  from(edition: number, seq: number, until: number): Segment[] {
    return this.sql.rows<Segment>(
      `SELECT after_seq AS after, from_at AS "from", through_seq AS through, to_at AS "to"
       FROM chapters WHERE after_seq >= ? AND from_at <= ? AND edition = ? ORDER BY after_seq`,
      ...[seq, until, edition],
    );
  }

  body({ after }: Segment): unknown {
    return this.read("body", after);
  }

  part({ after }: Segment, name: string): unknown {
    const text = "SELECT body FROM crowds WHERE after_seq = ? AND kind = ?";
    const [packed] = this.sql.column<Buffer>(text, after, name);
    return packed && unpack(packed);
  }

  changes({ after }: Segment): ChangeTally | undefined {
    return this.read("changes", after) as ChangeTally | undefined;
  }

  /** The oldest segment that has no summary yet. */
  missing(edition: number): Segment | undefined {
    const [start] = this.sql.rows<Mark>(
      `SELECT seq, at FROM checkpoints WHERE NOT EXISTS
       (SELECT 1 FROM chapters WHERE after_seq = seq AND edition = ?) ORDER BY seq LIMIT 1`,
      edition,
    );
    const next = "SELECT seq, at FROM checkpoints WHERE seq > ? ORDER BY seq LIMIT 1";
    const [end] = start ? this.sql.rows<Mark>(next, start.seq) : [];
    return start && end && { after: start.seq, from: start.at, through: end.seq, to: end.at };
  }

  /** The body comes last, so a summary that exists has its parts. */
  *put(segment: Segment, { edition, body, parts, changes }: SegmentSummary): Steps {
    const { after, from, through, to } = segment;
    for (const [name, part] of parts) {
      const packed = yield* packInSteps(part);
      this.sql.run("INSERT OR REPLACE INTO crowds VALUES (?, ?, ?)", after, name, packed);
      yield;
    }
    const values = [after, from, through, to, edition, pack(changes), yield* packInSteps(body)];
    this.sql.run("INSERT OR REPLACE INTO chapters VALUES (?, ?, ?, ?, ?, ?, ?)", ...values);
  }

  private read(column: "body" | "changes", after: number): unknown {
    const text = `SELECT ${column} FROM chapters WHERE after_seq = ?`;
    const [packed] = this.sql.column<Buffer>(text, after);
    return packed && unpack(packed);
  }
}
