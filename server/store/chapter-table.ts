import { CHAPTER_EDITION, type Chapter, type WrittenChapter } from "@/lib/timeline/chapter";
import type { Entry, LaneKind } from "@/lib/timeline/timeline";
import type { ChangeTally, Mark, Stretch } from "./journal";
import { pack, unpack } from "./packed";
import type { Sql } from "./sql";
import type { Steps } from "../util/steps";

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

  members({ after }: Stretch, kind: LaneKind): Entry[] {
    const text = "SELECT body FROM crowds WHERE after_seq = ? AND kind = ?";
    return this.sql.column<Buffer>(text, after, kind).flatMap((body) => unpack(body) as Entry[]);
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

  /** The chapter comes last, so one that exists has its crowds. */
  *put(stretch: Stretch, { chapter, members }: WrittenChapter, changes: ChangeTally): Steps {
    const { after, from, through, to } = stretch;
    for (const [kind, entries] of members) {
      this.sql.run("INSERT OR REPLACE INTO crowds VALUES (?, ?, ?)", after, kind, pack(entries));
      yield;
    }
    const values = [after, from, through, to, CHAPTER_EDITION, pack(changes), pack(chapter)];
    this.sql.run("INSERT OR REPLACE INTO chapters VALUES (?, ?, ?, ?, ?, ?, ?)", ...values);
  }

  private read(column: "body" | "changes", after: number): unknown {
    const text = `SELECT ${column} FROM chapters WHERE after_seq = ?`;
    const [packed] = this.sql.column<Buffer>(text, after);
    return packed && unpack(packed);
  }
}
