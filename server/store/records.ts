import type { z } from "zod";
import type { Note } from "@/lib/model/note";

/**
 * What people and receivers have left with Watchglass, as against what it has observed. Retention
 * never touches it. A write resolves once it is kept. One that cannot be kept changes nothing, and
 * rejects with an "unavailable" `Refusal` that names the cause.
 */
export interface Records {
  /** Open each list once. Its owner gives the shape of its items. */
  list<Item>(name: ListName, item: z.ZodType<Item>): Promise<RecordList<Item>>;
  notes: NoteRecords;
  incidents: IncidentRecords;
}

export const listNames = [
  "alerts",
  "alerts-sent-alone",
  "silences",
  "sign-ins",
  "embed-tokens",
  "recent-writes",
] as const;
type ListName = (typeof listNames)[number];

/** A list that is short enough to hold in memory, because it is read at every request or tick. */
export interface RecordList<Item> {
  /** What is kept. Read it afresh each time, and hold no copy: the store keeps it up to date. */
  readonly items: readonly Item[];
  /**
   * Replaces the items with what `edit` makes of the latest ones, with no other change in between.
   * `edit` may throw to change nothing.
   */
  change(edit: (items: readonly Item[]) => Item[]): Promise<void>;
}

/** Notes are read by range with the rest of a `History`, as an incident's are. */
export interface NoteRecords {
  get(id: string): Promise<Note | undefined>;
  /** Adds it, or replaces `before`. It is refused if another replica has changed that meanwhile. */
  put(note: Note, before?: Note): Promise<void>;
  remove(id: string): Promise<void>;
}

/** Incident files, whole and unread. */
export interface IncidentRecords {
  ids(): Promise<string[]>;
  /** Rejects for an id that is not among `ids`. */
  get(id: string): Promise<Buffer>;
  put(id: string, file: Buffer): Promise<void>;
  remove(id: string): Promise<void>;
}
