import { CHAPTER_EDITION, type Chapter } from "@/lib/timeline/chapter";
import type { ChangeTally, Mark, Stretch } from "./journal";
import { pack, unpack } from "./packed";
import type { Sql } from "./sql";

/** What the timeline makes of each stretch between two checkpoints. It can all be made again. */
export class ChapterTable {
  constructor(private readonly sql: Sql) {}

  /** The chapters from an event on that begin by a moment. */
  from(seq: number, until: number): Stretch[] {
    return this.sql.rows<Stretch>(
      `SELECT after_seq AS after, from_at AS "from", through_seq AS through, to_at AS "to"
       FROM chapters WHERE after_seq >= ? AND from_at <= ? AND edition = ? ORDER BY after_seq`,
      ...[seq, until, CHAPTER_EDITION],
    );
  }

  story({ after }: Stretch): Chapter | undefined {
    return this.read("body", after) as Chapter | undefined;
  }

  changes({ after }: Stretch): ChangeTally | undefined {
    return this.read("changes", after) as ChangeTally | undefined;
  }

  /** The oldest stretch that has no chapter yet. */
  unwritten(): Stretch | undefined {
    const [start] = this.sql.rows<Mark>(
      `SELECT seq, at FROM checkpoints WHERE NOT EXISTS
       (SELECT 1 FROM chapters WHERE after_seq = seq AND edition = ?) ORDER BY seq LIMIT 1`,
      CHAPTER_EDITION,
    );
    const next = "SELECT seq, at FROM checkpoints WHERE seq > ? ORDER BY seq LIMIT 1";
    const [end] = start ? this.sql.rows<Mark>(next, start.seq) : [];
    return start && end && { after: start.seq, from: start.at, through: end.seq, to: end.at };
  }

  put({ after, from, through, to }: Stretch, chapter: Chapter, changes: ChangeTally): void {
    const values = [after, from, through, to, CHAPTER_EDITION, pack(changes), pack(chapter)];
    this.sql.run("INSERT OR REPLACE INTO chapters VALUES (?, ?, ?, ?, ?, ?, ?)", ...values);
  }

  private read(column: "body" | "changes", after: number): unknown {
    const text = `SELECT ${column} FROM chapters WHERE after_seq = ?`;
    const [packed] = this.sql.column<Buffer>(text, after);
    return packed && unpack(packed);
  }
}
