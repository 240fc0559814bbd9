import type { Gap } from "@/lib/kinds/run/run";
import type { Note } from "@/lib/model/note";
import type { Interval } from "@/lib/util/interval";
import type { HistoryFile } from "../store/journal";
import { isCorruption } from "../store/open-journal";
import { errorCode, messageOf, Refusal, type RefusalReason } from "../util/errors";
import type { Bytes, Question } from "./questions";

/** Where the server's own history is, and what the server knows of it that is not in the file. */
export interface OwnHistory {
  /** Absent while no file can be opened. */
  file?: HistoryFile;
  extent: Interval;
  /** Set while nothing is being recorded. */
  outage?: { error: string; gap: Gap };
  /** The roll-ups that the question needs and that are not saved yet: each a block, as JSON. */
  unsaved: string[];
}

interface IncidentFile {
  key: string;
  file?: Uint8Array;
}

/** What the main thread can have the queries' thread do. */
export type Call =
  | { call: "ask"; of: OwnHistory | IncidentFile; question: Question }
  | { call: "open"; key: string; file: Uint8Array }
  | { call: "forget"; key: string }
  | { call: "renote"; file: Uint8Array; without: string | undefined; added: Note[] }
  | { call: "close" };

export type Request = { id: number } & (Call | { call: "cancel" });

/** A question about an incident that is not open, and whose file was not sent, gets neither. */
export interface Reply {
  id: number;
  bytes?: Bytes;
  failure?: Failure;
}

/** An error loses its class and its code on the way between threads. */
interface Failure {
  message: string;
  reason?: RefusalReason;
  code?: string;
  stack?: string;
}

export function failureOf(error: unknown): Failure {
  const message = messageOf(error);
  if (error instanceof Refusal) return { message, reason: error.reason };
  // The recorder sets a damaged file aside once a read has met the damage.
  const code = errorCode(error) ?? (isCorruption(error) ? "SQLITE_CORRUPT" : undefined);
  return { message, code, stack: error instanceof Error ? error.stack : undefined };
}

export function errorFrom({ message, reason, ...rest }: Failure): Error {
  return reason ? new Refusal(reason, message) : Object.assign(new Error(message), rest);
}
